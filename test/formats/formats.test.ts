import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startSimulator } from '@nightcrew/github-sim';
import { actAs } from '@nightcrew/github-sim/person';
import { extract } from 'tar';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { eventually, REPO } from '../support/crew.ts';
import { copyBlankDatabase } from '../support/embedded-template.ts';
import { newMachine, ROOT } from '../support/machine.ts';
import { reservePort } from '../support/port.ts';
import { startPuppet } from '../support/puppet.ts';
import { INTERRUPTED, mirrorOf, observe, printed, UNDELIVERED } from './observe.ts';

const RECORDED = join(ROOT, 'test/formats/recorded');

test.each(readdirSync(RECORDED))(
  'the backup and the worker home of set %s open whole, and their work goes on',
  async (set) => {
    const [sim, puppet] = await Promise.all([startSimulator(), startPuppet()]);
    onTestFinished(() => {
      puppet.close();
      return sim.close();
    });
    const owner = actAs(sim.url, 'acme', 'admin');
    const port = await reservePort();
    const controller = await restore(join(RECORDED, set, 'backup.tar.gz'), port, {
      GITHUB_API_URL: sim.url,
      GITHUB_TOKEN: owner.token,
    });
    await rebuildGitHub(owner, controller, sim.url);

    // While GitHub is down, all that shows came from the backup. A later release may show more.
    const endOutage = sim.inject({ path: /./, reply: { status: 503, body: { message: 'Unavailable' } } });
    await run(controller, ['start', '--no-worker']).printed(/is running at/);
    expect(await observe(controller)).toMatchObject(readJson(join(RECORDED, set, 'shown.json')));
    endOutage();

    const desk = await unpackWorker(join(RECORDED, set, 'worker-home.tar.gz'), `http://127.0.0.1:${port}`);
    desk.configure({ worker: { sandbox: 'off', agents: { puppet: puppet.agent('puppet') } } });
    run(desk, ['worker', 'run']);
    const published = (issue, path) => owner.readFile(REPO, path, `feature/issue-${issue}`);
    await eventually(async () => {
      expect(await published(UNDELIVERED, `issue-${UNDELIVERED}.txt`)).toBe('build\n');
      expect(await published(INTERRUPTED, 'early.txt')).toBe('checkpointed\n');
      expect(await published(INTERRUPTED, 'late.txt')).toBe('only on the worker\n');
    });
    expect(puppet.runs.map(({ number }) => number)).toEqual([INTERRUPTED]);
  },
);

async function restore(backup, port, env) {
  const machine = newMachine(env);
  await copyBlankDatabase(join(machine.home, 'controller/db'));
  await printed(machine, 'restore', backup);
  // One day the recording is older than what is kept by default.
  const retention = { logDays: 'forever', checkpointDays: 'forever' };
  machine.configure({ ...readJson(join(machine.home, 'config.yaml')), server: { port }, retention });
  return machine;
}

/** As much of the recorded GitHub as the unfinished jobs need. */
async function rebuildGitHub(owner, controller, url) {
  await owner.createRepo('shop');
  await owner.git(mirrorOf(controller), ['push', '--force', '--all', `${url}/${REPO}.git`]);
  await owner.openIssue(REPO, { title: 'Reviewed' });
  await owner.openPull(REPO, { title: 'Do #1', head: 'feature/issue-1' });
  for (const title of ['Interrupted', 'Undelivered']) await owner.openIssue(REPO, { title, labels: ['doing/agent'] });
}

async function unpackWorker(file, url) {
  const machine = newMachine();
  mkdirSync(machine.home);
  await extract({ file, cwd: machine.home, preserveOwner: false });
  const pairing = join(machine.home, 'worker.json');
  writeFileSync(pairing, JSON.stringify({ ...readJson(pairing), url }));
  // Git's links between a repository and its worktrees are absolute, and an upgrade would not have moved them.
  const repair = `set -e; cache=$(echo "$PWD"/worker/repos/*/.git)
    for tree in worker/items/*/item-*; do
      if [ -d $tree/.git ]; then echo "$cache/objects" > $tree/.git/objects/info/alternates
      else git --git-dir "$cache" worktree repair $tree; fi
    done`;
  expect(await machine.spawn('sh', ['-c', repair], { cwd: machine.home })).toMatchObject({ exitCode: 0 });
  return machine;
}

function run(machine, args) {
  const running = machine.run(args);
  onTestFailed(() => console.log(running.output));
  return running;
}

function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'));
}
