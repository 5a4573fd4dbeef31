import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '@nightcrew/host';
import { expect, test } from 'vitest';
import { eventually, finished, Rig } from '../testing/rig.ts';

const WORKTREE = 'worker/items/1/item-1';
const CACHE = 'worker/repos/7/.git';

async function start(files) {
  const rig = await Rig.create(files);
  return { rig, worker: await rig.startWorker() };
}

const inCache = (rig, ...args) => git(join(rig.root, CACHE), args);

test.each(['機能/c++#1', '-dash', 'main', "it's$(odd)"])('works on a branch called %s', async (branch) => {
  const { rig } = await start();
  const { head, log } = await rig.run('git symbolic-ref HEAD; git rev-parse origin/main; echo x > x', { branch });
  expect(log).toBe(`refs/heads/${branch}\n${rig.base}\n`);
  expect(await rig.git('show', `${head}:x`)).toBe('x');
});

test('items that start together stay apart, even when their branch names clash', async () => {
  const { rig } = await start();
  const leases = [];
  for (const [item, branch] of ['patch', 'patch', 'patch/1', 'other'].entries())
    leases.push(
      await rig.lease(`echo $PORT > ${item}.txt; git add .; git commit -qm Mine; hold`, { item: item + 1, branch }),
    );
  await rig.write('go', '');
  const ports = new Set();
  for (const [item, { head }] of (await Promise.all(leases.map(finished))).entries()) {
    expect(await rig.git('diff', '--name-only', rig.base, head)).toBe(`${item}.txt`);
    ports.add(await rig.git('show', `${head}:${item}.txt`));
  }
  expect(ports.size).toBe(4);
});

test('checkpoints leave the index alone, and another worker gets commits, edits and new files as they were', async () => {
  const { rig, worker } = await start();
  const script = `
    echo c > c.txt; git add c.txt; git commit -qm Committed
    echo staged > a.txt; git add a.txt; rm b.txt; echo new > new.txt; hold`;
  const first = await rig.lease(script, { checkpointMs: 20 });
  // One begun while the script still runs may hold its last file and miss an earlier step, until the next one.
  await eventually(async () => {
    const commit = first.checkpoints.at(-1);
    const edits = commit && (await rig.git('diff', '--name-status', `${commit}^`, commit));
    return edits === 'M\ta.txt\nD\tb.txt\nA\tnew.txt';
  });
  expect(await git(join(rig.root, WORKTREE), ['status', '--short'])).toBe('M  a.txt\n D b.txt\n?? new.txt');
  const sent = first.checkpoints.length;
  const beats = rig.controller.heartbeats.length;
  await eventually(() => rig.controller.heartbeats.length > beats + 5);
  expect(first.checkpoints).toHaveLength(sent);

  await worker.stop();
  const { report, checkpoint } = await finished(first);
  expect(report.kind).toBe('released');
  await rig.startWorker('second');
  const { log } = await rig.run('git log -1 --format=%s; git status --short', { commits: { checkpoint } });
  expect(log).toBe('Committed\n M a.txt\n D b.txt\n?? new.txt\n');
  expect(await rig.read('prompt')).toContain('unfinished work');
});

test('a half-resolved merge moves to another worker', async () => {
  const { rig, worker } = await start();
  const published = await rig.commit({ 'a.txt': 'ours\n', 'b.txt': 'ours\n' }, rig.base);
  await rig.commit({ 'a.txt': 'theirs\n', 'b.txt': 'theirs\n', 'c.txt': 'theirs\n' });
  const commits = { published, merge: [rig.base] };
  const { checkpoint } = await rig.run('echo both > a.txt; exit 1', { commits });
  await worker.stop();
  await rig.startWorker('second');
  const { head } = await rig.run('echo both > b.txt', { commits: { ...commits, checkpoint } });
  expect(await rig.read('prompt')).toContain('```\nb.txt\n```');
  expect(await rig.git('rev-parse', `${head}^@`)).toBe(`${published}\n${rig.base}`);
  expect(await rig.git('show', `${head}:a.txt`, `${head}:b.txt`, `${head}:c.txt`)).toBe('both\nboth\ntheirs');
});

test("a reading job's edits and commits are thrown away, and the unfinished work before it is not", async () => {
  const { rig } = await start();
  await rig.run('echo half > half.txt; result blocked Stuck');
  const script =
    'echo x > a.txt; git add .; git commit -qm Stray; echo y > stray.txt; echo stray.txt > .gitignore; result proposal Plan';
  const { checkpoint } = await rig.run(script, { access: 'read' });
  expect(await rig.git('diff', '--name-only', rig.base, checkpoint)).toBe('half.txt');
  expect((await rig.run('git rev-parse HEAD; git status --short')).log).toBe(`${rig.base}\n?? half.txt\n`);
});

test("a reading job does not make a worktree pass for newer than another worker's checkpoint", async () => {
  const { rig, worker } = await start();
  const { checkpoint } = await rig.run('echo half > half.txt; exit 1');
  await worker.stop();
  await rig.startWorker('second');
  await rig.run('result proposal Plan', { access: 'read', keepWorktreeFromLease: 1 });
  expect((await rig.run('cat half.txt', { commits: { checkpoint }, keepWorktreeFromLease: 1 })).log).toBe('half\n');
});

test('follows a branch that a person rewrote, when there is no work to keep', async () => {
  const { rig } = await start();
  const dropped = await rig.commit({ 'dropped.txt': 'x' }, rig.base);
  await rig.run('result reply Because', { commits: { published: dropped } });
  const published = await rig.commit({ 'rewritten.txt': 'x' }, rig.base);
  const { head } = await rig.run('echo x > x', { commits: { published } });
  expect(await rig.git('diff', '--name-only', published, head)).toBe('x');
});

test('a review leaves nothing behind', async () => {
  const { rig } = await start();
  await rig.run('echo x > a.txt; result reviewed', { access: 'review' });
  await eventually(() => !rig.has('worker/leases/1'));
  expect(await inCache(rig, 'for-each-ref', 'refs/nightcrew')).toBe('');
  expect(await inCache(rig, 'worktree', 'list')).not.toContain('review');
});

async function loseLeaseAfter(rig, script) {
  const lost = await rig.lease(`${script}; hold`);
  await eventually(() => rig.has('holding'));
  rig.controller.end(lost);
  return lost;
}

test("a lost lease's edits are saved before the worktree is reset for newer work", async () => {
  const { rig } = await start();
  const lost = await loseLeaseAfter(rig, 'git checkout -q --detach; echo mine > mine.txt');
  const { log } = await rig.run('git status --short --branch', { keepWorktreeFromLease: 2 });
  const ref = /refs\/nightcrew\/rescue\/[\w/-]+/.exec(log)[0];
  expect(await inCache(rig, 'show', `${ref}:mine.txt`)).toBe('mine');
  expect(log).toMatch(/\n## feature\/issue-1\n$/);
  expect(lost.reports).toEqual([]);
});

test('a worktree whose work cannot be saved stays as it is', async () => {
  const { rig } = await start();
  await loseLeaseAfter(rig, 'echo mine > mine.txt');
  await rig.write(`${CACHE}/refs/nightcrew/rescue`, `${rig.base}\n`);
  const { report } = await rig.run('true', { keepWorktreeFromLease: 2 });
  expect(report.failure).toMatchObject({ kind: 'worker', message: expect.stringContaining('left as it is') });
  expect(await rig.read(`${WORKTREE}/mine.txt`)).toBe('mine\n');
});

test('a finished item is cleaned up, unless it holds the only copy of some work', async () => {
  const { rig } = await start();
  await rig.write('files/acme/shop/.env', 'KEY=0123456789');
  await loseLeaseAfter(rig, 'echo mine > mine.txt');
  await rig.run('echo accepted > a.txt', { item: 2, setup: 'touch leftover' });
  await rig.run('echo checkpointed > a.txt; exit 1', { item: 3 });
  rig.controller.finishedItems = [1, 2, 3];
  await eventually(() => rig.controller.heartbeats.at(-1).worktrees.length === 1);
  const kept = () => rig.warnings.filter((warning) => warning.includes('so it is kept'));
  await eventually(() => kept().length > 0);
  const beats = rig.controller.heartbeats.length;
  await eventually(() => rig.controller.heartbeats.length > beats + 3);
  expect(kept()).toHaveLength(1);
  expect(await rig.read(`${WORKTREE}/mine.txt`)).toBe('mine\n');
  expect(await inCache(rig, 'branch', '--format=%(refname:short)')).toBe('feature/issue-1');
});

test('commits on a detached HEAD and edits that could not be pushed outlast the clean-up', async () => {
  const { rig } = await start();
  await rig.git('config', 'receive.maxInputSize', '1');
  await rig.run('git checkout -q --detach; echo one > one; git add one; git commit -qm Mine; echo two > two; exit 1');
  rig.controller.finishedItems = [1];
  const warning = await eventually(() => rig.warnings.find((text) => text.includes('so it is kept')));
  expect(warning).toContain(WORKTREE);
  expect(await git(join(rig.root, WORKTREE), ['show', 'HEAD:one'])).toBe('one');
  expect(await rig.read(`${WORKTREE}/two`)).toBe('two\n');
});

test('carries on past the locks that a killed git left', async () => {
  const { rig, worker } = await start();
  await rig.run('echo half > half.txt; exit 1');
  await worker.stop();
  const locks = ['worktrees/item-1/index', 'refs/heads/feature/issue-1', 'refs/remotes/origin/main', 'packed-refs'];
  for (const lock of locks) await rig.write(`${CACHE}/${lock}.lock`, '');
  await rig.commit({ 'b.txt': 'moved\n' });
  await rig.startWorker();
  const { head } = await rig.run('touch .git/index.lock');
  expect(await rig.git('diff', '--name-only', rig.base, head)).toBe('half.txt');
});

test.each([WORKTREE, 'worker/items/1'])('makes the worktree anew when %s was deleted', async (folder) => {
  const { rig } = await start();
  const { checkpoint } = await rig.run('echo half > half.txt; exit 1');
  await eventually(() => !rig.has('worker/leases/1'));
  await rm(join(rig.root, folder), { recursive: true });
  const { head } = await rig.run('true', { commits: { checkpoint } });
  expect(await rig.git('diff', '--name-only', rig.base, head)).toBe('half.txt');
});
