import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGatedCrew } from '../review/support.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { expectRefusal } from '../support/machine.ts';
import { obliging } from '../support/puppet.ts';
import { TAKES_NO_JOBS, takeOver, timesIn } from './support.ts';

const read = (folder, name) => readFileSync(join(folder, name), 'utf8');

function halfDone(run) {
  if (run.prompt.includes('edited the files by hand')) return obliging(run);
  run.write('agent.txt', 'half done\n');
  return run.ended;
}

test("a job is taken over from a second worker's home, edited, and handed back into the pull request", async () => {
  const crew = await startCrew({ play: halfDone, repo: { skipDesign: true } });
  const { owner } = crew;
  const issue = await crew.ask();
  const first = await crew.untilRun(1);
  const { machine: laptop } = await addWorker(crew, 'laptop', { config: TAKES_NO_JOBS });
  const secrets = join(laptop.home, 'files', REPO);
  mkdirSync(secrets, { recursive: true });
  writeFileSync(join(secrets, 'keys.ini'), 'token=the-laptop-secret\n');

  // The worker's token alone takes nothing.
  expectRefusal(await laptop.run(['takeover', '1']), 1, /needs --code/);
  expectRefusal(await laptop.run(['takeover', '1', '--code', 'AAAA']), 1, /code is wrong/);
  expectRefusal(await laptop.run(['handback', '1']), 1, /not taken over on this machine/);
  expectRefusal(await laptop.run(['say', '1', 'Hello']), 1, /paired as a worker.*use its page/);

  const { folder, held } = await takeOver(crew, laptop, issue);
  await first.ended;
  expect([held, read(folder, 'agent.txt')]).toEqual([true, 'half done\n']);
  expect(read(folder, 'keys.ini')).toContain('the-laptop-secret');
  expectRefusal(await crew.machine.run(['takeover', '1']), 1, /already taken over on laptop/);

  writeFileSync(join(folder, 'committed.txt'), 'by hand\n');
  writeFileSync(join(folder, '.env'), 'KEY=made-by-hand\n');
  const commit = 'git add -A && git -c user.name=Person -c user.email=person@example.com commit -qm "By hand"';
  expect(await laptop.spawn('sh', ['-c', commit], { cwd: folder })).toMatchObject({ exitCode: 0 });
  await laptop.spawn('git', ['switch', '--detach', 'HEAD^'], { cwd: folder });
  const elsewhere = await laptop.run(['handback', '1']);
  expect([elsewhere.exitCode, elsewhere.stderr]).toEqual([1, expect.stringContaining('not checked out')]);
  await laptop.spawn('git', ['switch', '-'], { cwd: folder });
  writeFileSync(join(folder, 'agent.txt'), 'finished by hand\n');

  // The hold outlasts the controller, and a hand-back that fails loses nothing.
  await crew.stop();
  expectRefusal(await laptop.run(['handback', '1']), 1, /No controller answers/);
  await crew.start();
  expect((await crew.status()).jobs).toMatchObject([
    { state: 'queued', waitingFor: expect.stringContaining('laptop') },
  ]);
  expect((await laptop.run(['takeover', '1'])).stdout).toContain(folder);
  const mirrors = join(crew.machine.home, 'controller', 'mirrors');
  renameSync(mirrors, `${mirrors}-away`);
  expect(await laptop.run(['handback', '1'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Nothing is lost'),
  });
  renameSync(`${mirrors}-away`, mirrors);
  expect(crew.runs).toHaveLength(1);

  expect(await laptop.run(['handback', '1'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Handed') });
  expect(await laptop.run(['handback', '1'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('already'),
  });
  const pull = await crew.untilPull(issue);
  const published = (name) => owner.readFile(REPO, name, 'feature/issue-1');
  expect([await published('agent.txt'), await published('committed.txt')]).toEqual(['finished by hand\n', 'by hand\n']);
  const [mirror] = readdirSync(mirrors);
  const everything = await crew.machine.spawn('git', ['log', '--all', '-p'], { cwd: join(mirrors, mirror) });
  expect(everything.stdout).toContain('Author: Person');
  expect(everything.stdout).not.toMatch(/the-laptop-secret|made-by-hand/);
  expect(crew.runs).toHaveLength(2);

  writeFileSync(join(folder, 'afterthought.txt'), 'late\n');
  expectRefusal(await laptop.run(['handback', '1']), 1, /before your latest edits/);

  await owner.merge(REPO, pull);
  await crew.untilLabels(issue, 'Done');
  const merged = await takeOver(crew, crew.machine, issue);
  expect([merged.held, read(merged.folder, 'agent.txt')]).toEqual([false, 'finished by hand\n']);
  expect((await crew.history(issue)).takeover).toBeNull();
  const again = await takeOver(crew, laptop, issue);
  expect(read(again.folder, '.env')).toBe('KEY=made-by-hand\n');
});

test('of two take-overs one wins, and a hold whose machine is gone can be ended', async () => {
  const crew = await startCrew();
  const [issue, other] = [await crew.ask(), await crew.ask('Another')];
  for (const number of [issue, other]) await crew.untilLabels(number, 'pending/human');
  const machines = [];
  for (const name of ['one', 'two'])
    machines.push({ name, ...(await addWorker(crew, name, { config: TAKES_NO_JOBS })).machine });
  const codeFor = async (item) => JSON.parse(await crew.cli('takeover', item, '--invite', '--json')).code;
  expectRefusal(await machines[0].run(['takeover', '1', '--code', await codeFor(other)]), 1, /code is wrong/);

  const codes = [await codeFor(issue), await codeFor(issue)];
  const tries = await Promise.all(machines.map(({ run }, at) => run(['takeover', '1', '--json', '--code', codes[at]])));
  const won = tries.findIndex(({ exitCode }) => exitCode === 0);
  const [winner, loser] = [machines[won], machines[1 - won]];
  expectRefusal(tries[1 - won], 1, new RegExp(`already taken over on ${winner.name}`));
  expectRefusal(await loser.run(['handback', '1', '--discard']), 1, /not taken over on this machine/);
  const { folder } = JSON.parse(tries[won].stdout);
  writeFileSync(join(folder, 'stranded.txt'), 'kept\n');

  expect(await crew.cli('handback', issue, '--discard')).toContain(`stay on ${winner.name}`);
  expectRefusal(await winner.run(['handback', '1']), 1, /no longer holds/);
  expect(read(folder, 'stranded.txt')).toBe('kept\n');
  await crew.untilLabels(issue, 'pending/human');

  await takeOver(crew, loser, issue);
  await crew.cli('fleet', 'revoke', loser.name);
  expect((await crew.history(issue)).takeover).toBeNull();
  expect(crew.runs).toHaveLength(2);

  // Edits to an item that has only a design are built on, since another design would not be given them.
  const designed = await takeOver(crew, crew.machine, other);
  writeFileSync(join(designed.folder, 'start.txt'), 'by hand\n');
  expect((await crew.machine.run(['handback', String(other)])).exitCode).toBe(0);
  await crew.untilPull(other);
  expect(await crew.owner.readFile(REPO, 'start.txt', `feature/issue-${other}`)).toBe('by hand\n');
});

test("a pull request on autopilot waits for its taker, keeps a colleague's push, and is rebuilt once its branch is gone", async () => {
  const crew = await startGatedCrew({
    autopilot: {},
    play: (run) => (crew.runs.length === 2 ? run.ended : obliging(run)),
  });
  const { owner, machine } = crew;
  const issue = await crew.ask('Add a thing', { labels: ['autopilot'] });
  const review = await crew.untilRun(2);
  const { folder } = await takeOver(crew, machine, issue);
  await review.ended;

  writeFileSync(join(folder, 'mine.txt'), 'by hand\n');
  await owner.commit(REPO, 'feature/issue-1', { 'theirs.txt': 'pushed\n' });
  expect(await crew.cli('say', issue, 'WHILE HELD')).toContain('to hand the item back');
  expect(crew.stages()).toEqual(['build', 'review']);
  expect((await machine.run(['handback', '1'])).exitCode).toBe(0);
  await crew.untilLabels(issue, 'autopilot', 'Done');
  expect(crew.stages()).toEqual(['build', 'review', 'revise', 'review']);
  expect(timesIn(crew.runs[2].prompt, 'WHILE HELD')).toBe(1);
  expect(await owner.readFile(REPO, 'mine.txt')).toBe('by hand\n');

  await eventually(async () => expect(await owner.readFile(REPO, 'mine.txt', 'feature/issue-1')).toBeUndefined());
  writeFileSync(join(folder, 'unsent.txt'), 'kept\n');
  const merged = await takeOver(crew, machine, issue);
  expect([merged.held, read(folder, 'theirs.txt')]).toEqual([false, 'pushed\n']);
  const [rescued] = merged.stderr.match(/refs\/nightcrew\/rescue\/[^,]+/);
  expect((await machine.spawn('git', ['show', `${rescued}:unsent.txt`], { cwd: folder })).stdout).toBe('kept');
});
