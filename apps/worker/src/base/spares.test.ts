import { readdirSync, readFileSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '@nightcrew/host';
import { expect, test } from 'vitest';
import { eventually, Rig } from '../testing/rig.ts';
import { readRehearsals } from './records.ts';

// Like a virtual environment, it records where it was made. `$HOME` is the rig's folder.
const SETUP = `echo "$PWD" >> "$HOME/setups"; echo "$PWD" > made-in; cat a.txt > made-from
[ ! -f .env ] || echo ADDED=by-setup >> .env
test ! -f "$HOME/broken" || exit 1
echo $$ > "$HOME/pid"; while [ -f "$HOME/slow" ]; do sleep 0.05; done`;
const WORK =
  'test "$(cat made-in)" = "$PWD"; echo "$PWD" > "$RIG/ran-in"; cp made-from work.txt; cat .env > "$RIG/env" || true';

/** A worker that has run one job. */
async function afterOneJob(config = {}, files = {}) {
  const rig = await Rig.create(files);
  const worker = await rig.startWorker('worker', config);
  const entries = (folder) => (rig.has(`worker/${folder}`) ? readdirSync(join(rig.root, 'worker', folder)) : []);
  const stateOf = (id) =>
    rig.has(`worker/spares/${id}/item.json`)
      ? readFileSync(join(rig.root, `worker/spares/${id}/item.json`), 'utf8')
      : '{}';
  const crew = {
    rig,
    worker,
    entries,
    serve: (settings = {}) => Object.assign(rig.controller, { bases: [rig.baseWith({ setup: SETUP, ...settings })] }),
    setups: async () => (await rig.read('setups')).trim().split('\n'),
    /** Waits for a spare that is not `old`, and gives its path. */
    async spare(old = '') {
      const find = () =>
        entries('spares')
          .map((id) => JSON.parse(stateOf(id)))
          .find(({ setup, checkout }) => setup && !old.endsWith(checkout));
      const { checkout } = await eventually(find);
      await crew.looks(1);
      return join(rig.root, 'worker/checkouts', checkout);
    },
    async looks(count) {
      const before = rig.controller.looks;
      await eventually(() => rig.controller.looks >= before + count);
    },
    async beats(count) {
      const before = rig.controller.heartbeats.length;
      await eventually(() => rig.controller.heartbeats.length >= before + count);
    },
    /** Runs a job, and gives the folder that its agent ran in. */
    async job(item, options = {}) {
      const { report, head } = await rig.run(WORK, { item, setup: SETUP, ...options });
      expect(report.kind).toBe('result');
      return { head, path: (await rig.read('ran-in')).trim() };
    },
  };
  await crew.job(1);
  return crew;
}

const isRunning = (pid) => {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
};

test('a new job works in the spare, where it was set up, and publishes only its own work', async () => {
  const crew = await afterOneJob();
  const { rig } = crew;
  crew.serve();
  const spare = await crew.spare();
  rig.controller.bases = null;

  const { head, path } = await crew.job(2);
  expect(path).toBe(spare);
  expect(await crew.setups()).toHaveLength(2);
  expect(await rig.git('diff', '--name-only', rig.base, head)).toBe('work.txt');
  const again = await rig.run(
    'git branch --format="%(HEAD)%(refname:short)" > "$RIG/branches"; echo "$PWD" > "$RIG/ran-in"',
    { item: 2, setup: SETUP, commits: { published: head } },
  );
  expect(again.report.kind).toBe('result');
  expect(await rig.read('ran-in')).toBe(`${spare}\n`);
  expect(await rig.read('branches')).toContain('*feature/issue-2\n');
  expect(await rig.read('branches')).not.toContain('spare');

  rig.controller.finishedItems = [1, 2];
  const refs = () => git(join(rig.root, 'worker/repos/7'), ['for-each-ref', 'refs/heads', 'refs/nightcrew']);
  await eventually(async () => crew.entries('items').length === 0 && (await refs()) === '');
  expect([...crew.entries('checkouts'), ...crew.entries('repos/7/.git/worktrees')]).toEqual([]);
  expect(rig.warnings).toEqual([]);
});

test('it is made anew when the base, the settings or the local files change', async () => {
  const crew = await afterOneJob();
  const { rig } = crew;
  crew.serve();
  let spare = await crew.spare();
  await rig.commit({ 'a.txt': 'moved\n' });
  crew.serve();
  spare = await crew.spare(spare);
  crew.serve({ env: { MODE: 'night' } });
  spare = await crew.spare(spare);
  await rig.write('files/acme/shop/.env', 'KEY=a-local-secret-value\n');
  spare = await crew.spare(spare);
  expect(crew.entries('checkouts')).toHaveLength(1);

  const { head, path } = await crew.job(2, { env: { MODE: 'night' } });
  expect(path).toBe(spare);
  expect(await rig.git('show', `${head}:work.txt`)).toBe('moved');
  expect(await rig.read('env')).toBe('KEY=a-local-secret-value\nADDED=by-setup\n');
  expect(await rig.git('ls-tree', '--name-only', head)).not.toContain('.env');
});

test('it is not given to a fork, to a job on other commits, or to one with other settings', async () => {
  const crew = await afterOneJob();
  crew.serve();
  const spare = await crew.spare();
  const published = await crew.rig.commit({ 'c.txt': 'A pull request' }, crew.rig.base);
  const others = [{ trusted: false }, { commits: { published } }, { env: { MODE: 'day' } }];
  for (const [index, options] of others.entries()) expect((await crew.job(index + 2, options)).path).not.toBe(spare);
  expect((await crew.job(9)).path).toBe(spare);
});

test('one in the making gives way to a job and to shutdown, and leaves nothing', async () => {
  const crew = await afterOneJob();
  const { rig } = crew;
  const begun = async () => {
    await rig.write('pid', '');
    return eventually(() => rig.read('pid'));
  };
  await rig.write('slow', '');
  const beginning = begun();
  crew.serve();
  const first = await beginning;
  await rig.lease('hold', { item: 2 });
  await eventually(() => rig.has('holding') && !isRunning(first) && crew.entries('checkouts').length === 0);

  const again = begun();
  await rig.write('go', '');
  const second = await again;
  await crew.worker.stop();
  expect(isRunning(second)).toBe(false);
  expect([...crew.entries('checkouts'), ...crew.entries('spares')]).toEqual(['lately.json']);
  expect(await readRehearsals(join(rig.root, 'worker'))).toEqual([]);
});

test('what a crash left is removed at the next start, which makes a new one', async () => {
  const crew = await afterOneJob();
  const { rig } = crew;
  crew.serve();
  const spare = await crew.spare();
  await cp(join(rig.root, 'worker'), join(rig.root, 'crashed'), { recursive: true });
  await crew.worker.stop();
  await cp(join(rig.root, 'crashed'), join(rig.root, 'worker'), { recursive: true });

  await rig.startWorker();
  const next = await crew.spare(spare);
  expect(crew.entries('checkouts').map((name) => join(rig.root, 'worker/checkouts', name))).toEqual([next]);
  expect(await git(join(rig.root, 'worker/repos/7'), ['for-each-ref'])).not.toContain('spare');
  expect(crew.entries('repos/7/.git/worktrees')).toHaveLength(2);
});

test.each([true, false])(
  'a failing setup is reported and not repeated, until the base moves (spares: %s)',
  async (spareCheckouts) => {
    const crew = await afterOneJob({ spareCheckouts });
    const { rig } = crew;
    const reported = () => rig.controller.heartbeats.at(-1).rehearsals[0]?.steps[0].outcome;
    await rig.write('broken', '');
    if (!spareCheckouts) await rig.run('true', { item: 2, setup: SETUP });
    crew.serve();
    await eventually(() => reported() === 'failed');
    await crew.looks(2);
    expect(await crew.setups()).toHaveLength(2);
    expect(crew.entries('checkouts')).toEqual([]);

    await rm(join(rig.root, 'broken'));
    await rig.commit({ 'a.txt': 'moved\n' });
    crew.serve();
    await eventually(() => reported() === 'passed' && crew.entries('checkouts').length === Number(spareCheckouts));
  },
);

test("a job's setup counts as a rehearsal only on the base", async () => {
  const crew = await afterOneJob();
  const { rig } = crew;
  const outcomes = async () => (await readRehearsals(join(rig.root, 'worker'))).map(({ steps }) => steps[0].outcome);
  const published = await rig.commit({ 'c.txt': 'A pull request' }, rig.base);
  await rig.write('broken', '');
  await rig.run('true', { item: 2, setup: SETUP, commits: { published } });
  expect(await outcomes()).toEqual([]);
  await rig.run('true', { item: 3, setup: SETUP });
  expect(await outcomes()).toEqual(['failed']);
  await rm(join(rig.root, 'broken'));
  await crew.job(4);
  expect(await outcomes()).toEqual(['passed']);
});

test('over the disk budget the spare goes before any worktree, and is not made again', async () => {
  const crew = await afterOneJob({ diskBudgetGb: 0.0018 }, { 'large.txt': 'x'.repeat(1e6) });
  crew.serve();
  await eventually(async () => (await crew.setups()).length === 2 && crew.entries('checkouts').length === 0);
  await crew.beats(15);
  expect(await crew.setups()).toHaveLength(2);
  expect(crew.entries('items')).toEqual(['1']);
});

test('none is made outside the hours, and none is kept when turned off or short of disk', async () => {
  const crew = await afterOneJob();
  const set = (settings) => crew.worker.reconfigure(crew.rig.workerConfig(settings));
  const hour = (from) => `${String((new Date().getHours() + from) % 24).padStart(2, '0')}:00`;
  await set({ hours: `${hour(2)}-${hour(3)}` });
  await crew.beats(2);
  crew.serve();
  await crew.beats(15);
  expect(await crew.setups()).toHaveLength(1);

  for (const settings of [{ spareCheckouts: false }, { minFreeGb: 1e9 }]) {
    await set({});
    await crew.spare();
    await set(settings);
    await eventually(() => crew.entries('checkouts').length === 0);
  }
});
