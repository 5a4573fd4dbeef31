import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '@nightcrew/host';
import { expect, onTestFinished, test } from 'vitest';
import { BIG_FILE_BYTES } from './mirror.ts';
import { addedSecrets } from './secrets.ts';
import { unpublishedFiles } from './sizes.ts';

const TOKEN = `ghp_${'a1'.repeat(18)}`;
const KEY = ['BEGIN', 'END']
  .map((edge) => `-----${edge} RSA PRIVATE KEY-----\n`)
  .join(`${'MIIE'.repeat(16)}\n`.repeat(9));
const config = { 'user.name': 'A person', 'user.email': 'person@example.com', 'commit.gpgSign': 'false' };

/** `main` is on GitHub, and new commits are on no branch. */
async function newRepo(published = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'nightcrew-secrets-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const run = (...args) => git(dir, args, { config });
  async function commit(files, message = 'Work') {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
    await run('add', '--all');
    await run('commit', '--allow-empty', '-m', message);
    return run('rev-parse', 'HEAD');
  }
  await run('init', '--initial-branch=main');
  await commit(published);
  await run('checkout', '--detach');
  const scan = async () => addedSecrets({ dir }, 'HEAD', await unpublishedFiles({ dir }, 'HEAD'));
  return { run, commit, scan };
}

test('finds a secret in any new commit: removed again, in a message, or in a file that git would not show', async () => {
  const { commit, scan } = await newRepo();
  const first = await commit({ 'my config.js': `++ b/other\ncommit abc\ntoken = "${TOKEN}"\r\n`, 'key.pem': KEY });
  const second = await commit({ 'my config.js': '', 'key.pem': '' }, `Remove it\n\ndiff --git\nIt was ${TOKEN}`);
  const third = await commit({
    '.gitattributes': '* -diff\n',
    'a.bin': `\0${TOKEN}\0`,
    big: `${'x\n'.repeat(499_900)}${KEY}`,
  });
  expect(await scan()).toEqual([
    { kind: 'a GitHub token', commit: third, path: 'a.bin' },
    { kind: 'a private key', commit: third, path: 'big' },
    { kind: 'a GitHub token', commit: second, path: null },
    { kind: 'a private key', commit: first, path: 'key.pem' },
    { kind: 'a GitHub token', commit: first, path: 'my config.js' },
  ]);
});

test('finds what a merge adds, and not what it brings in from GitHub', async () => {
  const { run, commit, scan } = await newRepo();
  const ours = await commit({ ours: 'x' });
  await run('checkout', 'main');
  await commit({ theirs: TOKEN });
  await run('checkout', ours);
  await run('merge', '--no-commit', 'main');
  const merge = await commit({ slipped: TOKEN });
  expect(await scan()).toEqual([{ kind: 'a GitHub token', commit: merge, path: 'slipped' }]);
});

test('passes over what is only moved, kept or removed, and over placeholders', async () => {
  const { run, commit, scan } = await newRepo({ moved: `1 ${TOKEN}`, kept: `${TOKEN}\n`, removed: KEY });
  await run('mv', 'moved', 'elsewhere');
  const harmless = 'sk-folding-cube-spinner-large xoxb-your-token-here postgres://app:password@localhost/db';
  await commit({ kept: `${TOKEN}\n${harmless}\n`, removed: '' });
  expect(await scan()).toEqual([]);
});

test('finds a secret anywhere in a big file or a very long line, but not in a big file that is only moved', async () => {
  const zeros = '\0'.repeat(BIG_FILE_BYTES);
  const { run, commit, scan } = await newRepo({ moved: `${zeros}${TOKEN}` });
  await run('mv', 'moved', 'elsewhere');
  const first = await commit({ '*': `${zeros}${TOKEN}\0`, line: `${' '.repeat(2_500_000)}${TOKEN}` });
  const second = await commit({ '*': `${zeros}\0` }, `It was ${TOKEN}`);
  expect((await scan()).map(({ commit, path }) => [commit, path])).toEqual([
    [second, null],
    [first, 'line'],
    [first, '*'],
  ]);
});
