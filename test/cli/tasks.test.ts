import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { REPO, startCrew } from '../support/crew.ts';
import { expectRefusal, newMachine } from '../support/machine.ts';

const DIR = 'docs/agile-loop/tasks';
const task = (title, status = 'todo') =>
  `---\nstatus: ${status}\ntitle: ${title}\n---\n\n## Objective\nBuild ${title}.\n`;

function writeTasks(machine, files) {
  const dir = join(machine.dir, DIR);
  mkdirSync(dir, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return dir;
}

/** A folder of tasks and a GitHub, with no controller. */
async function backlog(files) {
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  await owner.createRepo('shop');
  const machine = newMachine({ GITHUB_API_URL: sim.url, GITHUB_TOKEN: owner.token });
  machine.configure({ github: { writeIntervalMs: 0 }, repos: [REPO] });
  const issues = async () => {
    const all = await owner.list(`/repos/${REPO}/issues?state=all&direction=asc&creator=acme`);
    const describe = async ({ number, title, labels }) => {
      const blockers = await owner.list(`/repos/${REPO}/issues/${number}/dependencies/blocked_by`);
      return [title, labels.map(({ name }) => name).sort(), blockers.map((blocker) => blocker.title)];
    };
    return Promise.all(all.map(describe));
  };
  const json = async (args, env) => {
    const { exitCode, stdout, stderr } = await machine.run(['tasks', ...args, '--json'], env);
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return { sim, owner, machine, dir: writeTasks(machine, files), issues, json };
}

test('each todo becomes one issue, through a crash, a lost reply, a race, a rename and another clone', async () => {
  const { sim, owner, machine, dir, issues, json } = await backlog({
    'README.md': task('Example'),
    '_template.md': task('Example'),
    '1-old.md': task('Old', 'done'),
    '2-cart.md': task('Cart'),
    '10-email-template.md': task('Email'),
    '11-pay.md': task('Pay'),
  });
  const actions = ({ tasks }) => tasks.map(({ action }) => action);
  const command = ['import', DIR, '--autopilot'];
  expect(actions(await json([...command, '--dry-run']))).toEqual(['none', 'create', 'create', 'create']);
  expect(await issues()).toEqual([]);

  sim.inject({ method: 'POST', path: /\/issues$/, times: 1, drop: true });
  const kill = async () => {
    crashing.kill('SIGKILL');
    await crashing;
  };
  sim.inject({ method: 'POST', path: /blocked_by/, times: 1, before: kill, reply: { status: 500 } });
  const crashing = machine.run(['tasks', ...command]);
  await crashing;
  const labels = ['autopilot', 'pending/agent'];
  expect(await issues()).toEqual([
    ['Cart', labels, []],
    ['Email', [], []],
  ]);

  sim.inject({ method: 'POST', path: /\/labels$/, times: 1, reply: { status: 429, headers: { 'retry-after': '1' } } });
  const both = await Promise.all([json(command), json(command)]);
  expect(both.map(actions)).toContainEqual(['none', 'none', 'finish', 'create']);
  expect(await issues()).toEqual([
    ['Cart', labels, []],
    ['Email', labels, ['Cart']],
    ['Pay', labels, ['Email']],
  ]);

  await owner.call('PATCH', `/repos/${REPO}/issues/1`, { state: 'closed' });
  await owner.removeLabel(REPO, 3, 'pending/agent');
  renameSync(join(dir, '2-cart.md'), join(dir, '3-basket.md'));
  cpSync(dir, join(machine.dir, 'clone'), { recursive: true });
  const colleague = { GITHUB_TOKEN: actAs(sim.url, 'ana', 'write').token };
  expect(actions(await json(['import', 'clone'], colleague))).toEqual(['none', 'none', 'none', 'none']);
  expect(readFileSync(join(dir, '11-pay.md'), 'utf8')).toBe(task('Pay'));
});

test("bad files import nothing, and a stranger's marker does not count", async () => {
  const { sim, owner, machine, issues, json } = await backlog({
    '1.md': task('One'),
    '2.md': task('Two', 'soon'),
    '3.md': task('Three') + 'x'.repeat(70_000),
    '4.md': task('Four') + 'x'.repeat(2_000_000),
    '5.md': Buffer.from(task('Café'), 'latin1'),
  });
  const before = sim.requests.length;
  const { exitCode, stderr } = await machine.run(['tasks', 'import', DIR]);
  expect(stderr).toMatch(/2.md:2: "soon".*\n.*3.md: .*60,000.*\n.*4.md .*1 MB.*\n.*5.md:3: .*UTF-8/);
  expect([exitCode, sim.requests.length]).toEqual([2, before]);

  const done = task('Done', 'done');
  writeTasks(machine, { '2.md': task('Two'), '3.md': done, '4.md': done, '5.md': done });
  const elsewhere = await owner.createRepo('other');
  await json(['import', DIR, '--repo', elsewhere]);
  const { body } = await owner.issue(elsewhere, 1);
  await actAs(sim.url, 'stranger', 'read').openIssue(REPO, { title: 'One', body });

  machine.configure({ github: { writeIntervalMs: 0 } });
  expectRefusal(await machine.run(['tasks', 'import', DIR]), 2, /Add --repo/);
  await machine.spawn('git', ['init']);
  await machine.spawn('git', ['remote', 'add', 'origin', `${sim.url}/${REPO}.git`]);
  await json(['import', DIR, '--parallel']);
  expect(await issues()).toEqual([
    ['One', ['pending/agent'], []],
    ['Two', ['pending/agent'], []],
  ]);
});

test('the crew takes imported tasks in order, and sync writes back the status alone', async () => {
  const crew = await startCrew({ play: () => ({ outcome: 'reply', body: 'Which cart?' }) });
  const saved = (status) => `\uFEFF---\r\nStatus: "${status}" # keep\r\ntitle: Café\r\n---\r\n\r\nText`;
  const dir = writeTasks(crew.machine, { '1.md': saved('TODO'), '2.md': task('Pay') });
  chmodSync(join(dir, '1.md'), 0o664);
  const run = async (...args) => (await crew.machine.run(['tasks', ...args])).stdout;

  expect(await run('import', DIR)).toMatch(/2\.md +#2 +created "Pay", after 1\.md\nCreated 2 issues in acme\/shop/);
  await crew.untilLabels(1, 'pending/human');
  await crew.untilLabels(2, 'pending/blocked');
  expect(crew.runs).toHaveLength(1);
  await crew.owner.call('PATCH', `/repos/${REPO}/issues/1`, { state: 'closed', state_reason: 'completed' });
  await crew.untilLabels(2, 'pending/human');

  expect(await run('sync', '--dry-run')).toContain('Would change 2 files');
  expect(await run('sync')).toMatch(/1\.md +#1 +todo → done\n2\.md +#2 +todo → blocked/);
  expect(readFileSync(join(dir, '1.md'), 'utf8')).toBe(saved('DONE'));
  expect(statSync(join(dir, '1.md')).mode & 0o777).toBe(0o664);
});

test('init --from converts a Cavil Loop configuration, runs none of it and shows no secret', async () => {
  const { dir, home, run } = newMachine();
  const lines = [
    '\uFEFFREPO="acme/shop"',
    'export GH_TOKEN="hunter2"',
    'STATE_DIR="$(echo > ran)"',
    'echo hunter2 > ran',
  ];
  writeFileSync(join(dir, 'loop.config'), [...lines, 'MAX_CONCURRENT_WORKERS=3', 'TMUX_PREFIX=hunter2'].join('\r\n'));
  const { stdout, exitCode } = await run(['init', '--from', 'loop.config']);
  expect(stdout).toMatch(/worker\.slots.*GH_TOKEN.*never expanded.*STATE_DIR.*TMUX_PREFIX.*never run.*line 4/s);
  expect(stdout).not.toContain('hunter2');
  expect([exitCode, existsSync(join(dir, 'ran'))]).toEqual([0, false]);
  const written = parse(readFileSync(join(home, 'config.yaml'), 'utf8'));
  expect(written).toEqual({ repos: [{ name: 'acme/shop', draftOnFailure: true }], worker: { slots: 3 } });
  expectRefusal(await run(['init', '--from', 'loop.config']), 2, /--force/);
  expectRefusal(await run(['init', '--from', 'absent', '--force']), 2, /does not exist/);
});
