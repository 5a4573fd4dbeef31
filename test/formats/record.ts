import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { expect, test } from 'vitest';
import { blocker, idsIn, reviewed } from '../review/support.ts';
import { callController } from '../support/controller.ts';
import { eventually, startCrew } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { ROOT } from '../support/machine.ts';
import { gate, obliging } from '../support/puppet.ts';
import { gitInMirror, INTERRUPTED, observe, REVIEWED, UNDELIVERED } from './observe.ts';

const fixed = (finding) => ({ finding, verdict: 'fix', body: 'Added one.' });

test('record a backup and a worker home in the middle of a night', async () => {
  const sets = join(ROOT, 'test/formats/recorded');
  mkdirSync(sets, { recursive: true });
  const set = join(sets, String(readdirSync(sets).length + 1));
  const controllerGone = gate();
  const crew = await startCrew({
    args: ['--no-worker'],
    repo: { skipDesign: true, review: { agents: ['critic'] } },
    config: { worker: { agents: {} }, fleet: { checkpointSeconds: 0.2 } },
    async play(run) {
      run.print(`The ${run.stage} of ${run.item}: naïve 日本語.`);
      if (run.stage === 'review')
        return run.read('issue-1.txt') === 'build\n' ? reviewed(blocker('No test')) : reviewed();
      if (run.number === UNDELIVERED) await controllerGone.opened;
      if (run.number !== INTERRUPTED) return { ...obliging(run), verdicts: idsIn(run).map(fixed) };
      run.write('early.txt', 'checkpointed\n');
      return run.ended;
    },
  });
  const agents = Object.fromEntries(['puppet', 'critic'].map((name) => [name, crew.puppet.agent(name)]));
  const desk = await addWorker(crew, 'desk', { config: { slots: 2, agents } });
  // Or git would write this machine's name into its reflogs.
  writeFileSync(join(desk.machine.dir, '.gitconfig'), '[user]\nname = desk\nemail = desk@example.com\n');
  const runOf = (number) => eventually(() => crew.runs.find((run) => run.number === number) ?? expect.fail());

  await crew.untilPull(await crew.ask('Reviewed'));
  await crew.settled();
  await crew.cli('say', REVIEWED, 'Kept for the next job.');
  await callController(crew.machine, 'savedViews.save', { name: 'Bugs', address: '/table?q=label%3Abug' });
  const interrupted = await runOf(await crew.ask('Interrupted'));
  await runOf(await crew.ask('Undelivered'));
  await eventually(async () => {
    expect(await gitInMirror(crew.machine, 'log', '--all', '--name-only')).toContain('early.txt');
    for (const number of [INTERRUPTED, UNDELIVERED]) expect(await crew.cli('logs', number)).toContain('naïve');
  });

  mkdirSync(set);
  writeFileSync(join(set, 'shown.json'), `${JSON.stringify(await observe(crew.machine), null, 2)}\n`);
  expect((await crew.machine.run(['backup', join(set, 'backup.tar.gz')])).exitCode).toBe(0);
  await crew.stop();

  interrupted.write('late.txt', 'only on the worker\n');
  controllerGone.open();
  const leases = join(desk.machine.home, 'worker/leases');
  await eventually(() =>
    expect(readdirSync(leases).some((id) => existsSync(join(leases, id, 'ending.json')))).toBe(true),
  );
  await desk.stop('SIGKILL');
  // Its config.yaml names programs on this machine.
  const archive = { file: join(set, 'worker-home.tar.gz'), cwd: desk.machine.home, gzip: true, portable: true };
  // Git's sample hooks are no part of our formats.
  await create({ ...archive, filter: (path) => !path.endsWith('.sample') }, ['worker.json', 'worker']);
});
