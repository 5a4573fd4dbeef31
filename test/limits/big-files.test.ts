import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { startSimulator } from '@nightcrew/github-sim';
import { actAs } from '@nightcrew/github-sim/person';
import { git } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { changedPaths, isCleanMergeOfBase, isInDiff, readableDiff } from '../../apps/controller/src/git/compare.ts';
import { Mirror } from '../../apps/controller/src/git/mirror.ts';
import { addedSecrets } from '../../apps/controller/src/git/secrets.ts';
import { oversized, unpublishedFiles } from '../../apps/controller/src/git/sizes.ts';
import { workflowChanges } from '../../apps/controller/src/sync/branch.ts';

const MB = 1024 * 1024;
const REPO = 'acme/shop';
const config = { 'user.name': 'A person', 'user.email': 'person@example.com', 'commit.gpgSign': 'false' };

function newFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'nightcrew-big-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

async function newShop() {
  const sim = await startSimulator();
  onTestFinished(sim.close);
  const owner = actAs(sim.url, 'acme', 'admin');
  await owner.createRepo('shop');
  return { owner, url: `${sim.url}/${REPO}.git` };
}

/** From now on, git dies if it asks for this much memory at once. */
async function limitGit(bytes) {
  const folder = newFolder();
  const { stdout: real } = await execa('sh', ['-c', 'command -v git']);
  writeFileSync(join(folder, 'git'), `#!/bin/sh\nGIT_ALLOC_LIMIT=${bytes} exec "${real}" "$@"\n`);
  chmodSync(join(folder, 'git'), 0o755);
  vi.stubEnv('PATH', `${folder}${delimiter}${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
}

test('no look at a change loads a big file, in git or in Node', async () => {
  const dir = newFolder();
  const run = (...args) => git(dir, args, { config });
  async function commit(files) {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
    await run('add', '--all');
    await run('commit', '--message', 'Work');
    return run('rev-parse', 'HEAD');
  }
  const path = '.github/workflows/big.yml';
  await run('init', '--initial-branch=main');
  mkdirSync(join(dir, '.github/workflows'), { recursive: true });
  const root = await commit({ old: 'x'.repeat(90 * MB) });
  const base = await commit({ other: 'on the base' });
  await run('checkout', '--detach', root);
  rmSync(join(dir, 'old'));
  const head = await commit({ [path]: `${'x'.repeat(90 * MB)} ghp_${'a1'.repeat(18)}`, small: 'A line\n'.repeat(999) });
  await run('merge', '--no-edit', base);
  const merged = await run('rev-parse', 'HEAD');

  await limitGit(8 * MB);
  const mirror = new Mirror(dir);
  const peakBefore = process.memoryUsage.rss();
  let peak = peakBefore;
  const watch = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 5);
  onTestFinished(() => clearInterval(watch));
  const files = await unpublishedFiles(mirror, merged);
  expect(oversized(files)).toEqual([]);
  expect(await addedSecrets(mirror, merged, files)).toEqual([{ kind: 'a GitHub token', commit: head, path }]);
  expect(
    await workflowChanges({ mirror, forge: { ciPaths: ['.github/workflows'] } }, { base, branch: null }, merged),
  ).toBe(`Too large to show: "${path}", 90 MB\n`);
  const diff = await readableDiff(mirror, `${base}...${merged}`, { flags: ['--stat', '--patch'], maxChars: 1000 });
  expect(diff).toMatch(/big.yml", 90 MB\n.*"old", deleted\n.*\+A line.*\[… 7\d{3} more characters were cut\]$/s);
  expect(await changedPaths(mirror, base, merged)).toEqual([path, 'old', 'small']);
  expect(await mirror.differsFrom(base, merged)).toBe(true);
  expect(await isInDiff(mirror, base, merged, 'small', 1)).toBe(true);
  expect(await isInDiff(mirror, base, merged, path, 1)).toBe(false);
  expect(await isCleanMergeOfBase(mirror, base, head, merged)).toBe(true);
  expect(peak - peakBefore).toBeLessThan(80 * MB);
});

test('the simulator refuses a file over 100 MB, even in an earlier commit, and takes one of just that size', async () => {
  const { owner, url } = await newShop();
  const dir = newFolder();
  const run = (...args) => owner.git(dir, args);
  await run('clone', url, '.');
  async function commitZeros(bytes) {
    writeFileSync(join(dir, 'dump.bin'), '');
    truncateSync(join(dir, 'dump.bin'), bytes);
    await run('add', '--all');
    await run('commit', '--message', 'Dump');
  }
  await commitZeros(LIMITS.publishedFileBytes);
  await run('push');
  await commitZeros(LIMITS.publishedFileBytes + MB);
  await commitZeros(1);
  await expect(run('push')).rejects.toThrow(
    /File dump.bin is 101.00 MB; this exceeds GitHub's file size limit of 100.00 MB.*GH001.*pre-receive hook declined/s,
  );
});

test('the simulator serves a fetch of over 100 MB', async () => {
  const { owner, url } = await newShop();
  const [source, dir] = [newFolder(), newFolder()];
  // Trying to compress random bytes would take most of the test's time.
  await owner.git(source, ['clone', '--config', 'core.compression=0', '--config', 'pack.window=0', url, '.']);
  for (const name of ['a', 'b']) writeFileSync(join(source, name), randomBytes(52 * MB));
  for (const args of [['add', '--all'], ['commit', '--message', 'Noise'], ['push']]) await owner.git(source, args);
  await owner.git(dir, ['clone', url, '.']);
  expect(statSync(join(dir, 'b')).size).toBe(52 * MB);
});
