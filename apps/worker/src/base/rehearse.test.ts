import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { eventually, Rig } from '../testing/rig.ts';
import { readRehearsals } from './records.ts';
import { rehearse } from './rehearse.ts';

function start(rig, settings, signal = new AbortController().signal) {
  const log = [];
  const done = rehearse({
    base: rig.baseWith(settings),
    source: { url: rig.mirror },
    dir: join(rig.root, 'worker'),
    filesDir: join(rig.root, 'files'),
    config: configSchema.parse({ worker: { sandbox: 'off' } }).worker,
    env: { PATH: process.env.PATH, HOME: rig.root, OTHER: 'not-passed-on' },
    signal,
    onLog: (text) => log.push(text),
  });
  return { done, log: () => log.join('') };
}

const outcomes = ({ steps }) => steps.map(({ kind, outcome }) => `${kind} ${outcome}`);
const left = (rig) => readdirSync(join(rig.root, 'worker/rehearsals')).filter((name) => !name.endsWith('.lock'));

test("runs setup, then check, with a job's files and variables, beside a worker that then reports it", async () => {
  const rig = await Rig.create();
  await rig.write('files/acme/shop/.env', 'KEY=a-local-secret-value\n');
  await rig.startWorker();
  const { done, log } = start(rig, {
    setup: 'cat a.txt .env; echo "$MODE:$OTHER" > made',
    check: 'cat made; git status --short --branch',
    env: { MODE: 'night' },
    beforeRemoval: { command: 'cp made "$HOME/removed"', timeoutMs: 60_000 },
  });
  const rehearsal = await done;

  expect(rehearsal).toMatchObject({ repo: 'acme/shop', commit: rig.base, failure: null });
  expect(outcomes(rehearsal)).toEqual(['setup passed', 'check passed']);
  expect(log()).toMatch(/one\nKEY=\[redacted\]\n.*\nnight:\n/);
  expect(await rig.read('removed')).toBe('night:\n');
  expect(left(rig)).toEqual(['7.json']);
  await eventually(() => rig.controller.heartbeats.at(-1)?.rehearsals?.length);
  expect(rig.controller.heartbeats.at(-1).rehearsals).toEqual([rehearsal]);
});

test('says which step failed and with what output, and keeps only the last result', async () => {
  const rig = await Rig.create();
  const first = await start(rig, { setup: 'echo no pnpm; exit 1', check: 'true' }).done;
  expect(outcomes(first)).toEqual(['setup failed', 'check skipped']);
  expect(first.failure).toMatchObject({ kind: 'setup', output: expect.stringContaining('no pnpm') });

  const second = await start(rig, { check: 'false' }).done;
  expect(outcomes(second)).toEqual(['check failed']);
  expect(await readRehearsals(join(rig.root, 'worker'))).toEqual([second]);
});

test('one at a time; one that is stopped leaves no process, checkout or result', async () => {
  const rig = await Rig.create();
  const stopping = new AbortController();
  const { done, log } = start(rig, { setup: 'echo "pid $$"; sleep 600' }, stopping.signal);
  const [, pid] = await eventually(() => /pid (\d+)/.exec(log()));
  await expect(start(rig, {}).done).rejects.toThrow('is being rehearsed on this machine already');

  stopping.abort(new Error('Stopped'));
  await expect(done).rejects.toThrow('Stopped');
  expect(() => process.kill(Number(pid), 0)).toThrow();
  expect(left(rig)).toEqual([]);
});
