import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, REPO } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { gate, obliging } from '../support/puppet.ts';
import { runsOf, startFleet, untilCheckpoint, untilFile, untilStatus, whileFrozen, workerPath } from './support.ts';

/** With a single attempt, a job that was charged one would fail. */
const ONE_ATTEMPT = { jobs: { attempts: 1 } };
const BRANCH = 'feature/issue-1';

test('uncommitted files follow a job from a frozen worker and a stopped one, and the old holder cannot publish', async () => {
  const lateResult = gate();
  const crew = await startFleet({
    config: ONE_ATTEMPT,
    async play(run) {
      run.write('notes.txt', `${run.read('notes.txt') ?? ''}${run.machine}\n`);
      if (run.machine === 'nas') return obliging(run);
      return run.machine === 'laptop' ? lateResult.opened : run.ended;
    },
  });
  const laptop = await addWorker(crew, 'laptop');
  const issue = await crew.ask();
  const first = await crew.untilRun(1);
  await untilCheckpoint(laptop);

  const desktop = await whileFrozen(laptop, async () => {
    first.write('late.txt', 'After the last checkpoint.\n');
    lateResult.open({ outcome: 'changed', title: 'Too late', body: 'Too late.' });
    await first.ended;
    const worker = await addWorker(crew, 'desktop');
    expect((await crew.untilRun(2)).read('notes.txt')).toBe('laptop\ndesktop\n');
    await crew.cli('fleet', 'drain', 'laptop');
    return worker;
  });
  await laptop.process.printed(/lease (has|had) ended/);
  expect(await crew.owner.pulls(REPO, 'all')).toEqual([]);

  crew.runs[1].write('last.txt', 'Just before SIGTERM.\n');
  expect((await desktop.stop()).exitCode).toBe(0);
  await untilStatus(crew, { jobs: [{ state: 'queued', waitingFor: 'laptop is draining' }] });
  await addWorker(crew, 'nas');
  await crew.untilPull(issue);

  const published = (path) => crew.owner.readFile(REPO, path, BRANCH);
  expect(await published('notes.txt')).toBe('laptop\ndesktop\nnas\n');
  expect(await published('last.txt')).toBe('Just before SIGTERM.\n');
  expect(await published('late.txt')).toBeUndefined();
  expect(first.read('late.txt')).toBe('After the last checkpoint.\n');
  expect(await runsOf(crew, issue)).toEqual(['laptop: lost', 'desktop: released', 'nas: changed']);
});

test('one run of an agent outlasts a freeze and two controller restarts, and its offline result counts once', async () => {
  const finish = gate();
  const crew = await startFleet({
    boot: true,
    config: ONE_ATTEMPT,
    play: (run) => finish.opened.then(() => obliging(run)),
  });
  const laptop = await addWorker(crew, 'laptop');
  const issue = await crew.ask();
  const run = await crew.untilRun(1);
  const running = { workers: [{ state: 'busy' }], jobs: [{ state: 'running', worker: 'laptop' }] };

  await whileFrozen(laptop, () => untilStatus(crew, { workers: [{ state: 'offline' }], jobs: [{ state: 'queued' }] }));
  await untilStatus(crew, running);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await crew.restart(signal);
    await untilStatus(crew, running);
  }

  await crew.stop('SIGKILL');
  finish.open();
  await untilFile(workerPath(laptop, 'leases/1/ending.json'));
  await laptop.stop('SIGKILL');
  await crew.start();
  await laptop.start();
  const pull = await crew.untilPull(issue);
  expect(crew.runs).toHaveLength(1);
  expect(await runsOf(crew, issue)).toEqual(['laptop: changed']);
  expect(await crew.owner.pulls(REPO, 'all')).toHaveLength(1);

  // A merge that the worker misses is cleaned up when it returns.
  await laptop.stop();
  await crew.owner.merge(REPO, pull);
  await crew.untilLabels(issue, 'Done');
  expect(existsSync(run.cwd)).toBe(true);
  await laptop.start();
  await eventually(() => expect(existsSync(run.cwd)).toBe(false));
});

test('a job that keeps killing its workers is given to a person', async () => {
  const crew = await startFleet({ config: { jobs: { attempts: 1, handOvers: 2 } }, play: (run) => run.ended });
  const laptop = await addWorker(crew, 'laptop');
  const issue = await crew.ask();
  await crew.untilRun(1);
  await laptop.stop('SIGKILL');
  const desktop = await addWorker(crew, 'desktop');
  for (const nth of [2, 3]) {
    await crew.untilRun(nth);
    await desktop.stop('SIGKILL');
    await desktop.start();
  }
  await crew.untilLabels(issue, 'pending/human');
  expect(await crew.said(issue)).toEqual([expect.stringContaining('interrupted 3 times')]);
  expect(crew.runs.map(({ machine }) => machine)).toEqual(['laptop', 'desktop', 'desktop']);

  // The agents that the killed workers left behind are ended when those start again.
  await laptop.start();
  await Promise.all(crew.runs.map(({ ended }) => ended));
});
