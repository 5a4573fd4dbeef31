import { truncateSync, writeFileSync } from 'node:fs';
import { LIMITS } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { startFleet } from '../fleet/support.ts';
import { REPO } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { cappedAt, MB, peakOf } from './memory.ts';

const ONE_ATTEMPT = { jobs: { attempts: 1 }, fleet: { leaseSeconds: 120 } };
const RULES = '.nightcrew/prompts/build.extra.md';

/** Asks for a job, and gives the comment that it ends with. */
async function answerTo(crew) {
  const issue = await crew.ask();
  await crew.untilLabels(issue, 'pending/human');
  return (await crew.said(issue)).at(-1);
}

test('a result and a rules file are taken up to their limits, and larger ones fail the job and nothing else', async () => {
  const crew = await startFleet({ config: ONE_ATTEMPT, files: { [RULES]: 'RULE '.padEnd(LIMITS.fileBytes, 'x') } });
  const worker = await addWorker(crew, 'nas', { env: cappedAt(128) });
  const playing = (play) => {
    crew.puppet.play = play;
    return answerTo(crew);
  };

  const empty = { outcome: 'reply', body: '' };
  const body = 'y'.repeat(LIMITS.resultBytes - JSON.stringify(empty).length);
  expect(await playing(() => ({ ...empty, body }))).toMatch(/^y+\n\[… \d+ more characters were cut\]/m);
  expect(crew.runs[0].prompt).toMatch(/RULE x+\n\[… \d+ more characters were cut\]/);

  const huge = ({ env, ended }) => {
    writeFileSync(env.NIGHTCREW_RESULT_FILE, '{');
    truncateSync(env.NIGHTCREW_RESULT_FILE, 1500 * MB);
    return ended;
  };
  expect(await playing(huge)).toContain('larger than the limit of 2 MB');
  expect(await playing(() => ({ ...empty, findings: Array(600_000).fill({}) }))).toContain('over 20,000 values');

  await crew.owner.commit(REPO, 'main', { [RULES]: 'x'.repeat(30 * MB) });
  expect(await answerTo(crew)).toContain('holds 30 MB, and the limit is 1 MB');
  expect(crew.runs).toHaveLength(3);
  expect(peakOf(worker.machine)).toBeLessThan(300);
});

// It prints 400 MB, of which the first 60 are one line.
const FLOOD = `
  const { Readable } = require('node:stream');
  function* output() {
    yield 'FIRST\\n';
    for (let n = 0; n < 400; n++) yield Buffer.alloc(${MB}, n < 60 ? '~' : '~'.repeat(99) + '\\n');
    yield 'LAST\\n';
    require('node:fs').writeFileSync(process.env.NIGHTCREW_RESULT_FILE, '{ "outcome": "reply", "body": "Done." }');
  }
  Readable.from(output()).pipe(process.stdout);`;

test('of a log that is far larger than the worker may hold, the head and tail are kept', async () => {
  const crew = await startFleet({ config: ONE_ATTEMPT, repo: { agent: 'flood' } });
  const agents = { flood: { command: [process.execPath, '-e', FLOOD] } };
  const worker = await addWorker(crew, 'nas', { env: cappedAt(128), config: { agents } });
  expect(await answerTo(crew)).toContain('Done.');
  const log = await crew.cli('logs', 1);
  // In two steps, since one match of 50 MB can overflow the stack.
  const words = log.replace(/[~\n]{1,10000}/g, ' ').replace(/ +/g, ' ');
  expect(words).toMatch(/FIRST .*reached its limit.* 350(\.\d)? MB of output were cut here\. LAST/);
  expect(log.length).toBeLessThanOrEqual(LIMITS.logBytes);
  expect(peakOf(worker.machine)).toBeLessThan(300);
});
