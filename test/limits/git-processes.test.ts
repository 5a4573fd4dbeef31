import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startCrew } from '../support/crew.ts';

/** Starting processes is most of what a job costs. Raise this only for a command that is worth it. */
const GIT_COMMANDS = 61;

test('a job, from its label to its pull request, runs a known number of git commands', async () => {
  const traceOf = ({ machine }) => join(machine.dir, 'git-trace');
  const crew = await startCrew({
    repo: { skipDesign: true },
    // The test plays the agent, and the simulator reads no user's settings, so only Nightcrew's git is traced.
    before: (crew) => writeFileSync(join(crew.machine.dir, '.gitconfig'), `[trace2]\neventTarget = ${traceOf(crew)}\n`),
  });
  // The first job also makes the mirror and the worker's cache.
  await crew.untilPull(await crew.ask());
  await crew.settled();
  writeFileSync(traceOf(crew), '');

  await crew.untilPull(await crew.ask());
  await crew.settled();

  const events = readFileSync(traceOf(crew), 'utf8').trim().split('\n').map(JSON.parse);
  // What git starts by itself depends on its version.
  const commands = events.filter(({ event, sid }) => event === 'start' && !sid.includes('/'));
  const listed = commands.map(({ argv }) => argv.slice(1, 3).join(' '));
  expect(listed).toEqual(expect.arrayContaining(['worktree add', 'push --porcelain']));
  expect(listed.length, listed.join('\n')).toBeLessThanOrEqual(GIT_COMMANDS);
});
