import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git } from '@nightcrew/host';
import { expect, onTestFinished, test, vi } from 'vitest';
import { placeInHunks } from '../../git/anchors.ts';
import { filesBetween, hunksBetween, patchBetween } from '../../git/diff.ts';
import { Mirror } from '../../git/mirror.ts';
import { placeAnchors, readBlob, readChange } from './read.ts';

const lines = (changes = {}) => `${Object.assign([...'abcdefghijklmnop'], changes).join('\n')}\n`;

async function newRepo() {
  const dir = mkdtempSync(join(tmpdir(), 'nightcrew-changes-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const config = { 'user.name': 'Test', 'user.email': 'test@example.com', 'commit.gpgSign': 'false' };
  const run = (...args) => git(dir, args, { config });
  await run('init');
  const mirror = new Mirror(dir, () => expect.fail('It must not fetch'));
  /** On `parent`, and after merging `other` into it if that is given. */
  async function commit(parent, files, other) {
    if (parent) await run('checkout', '--detach', parent);
    if (other) await run('merge', '--no-commit', '--no-ff', other).catch(() => {});
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      if (content === null) rmSync(join(dir, path));
      else writeFileSync(join(dir, path), content);
    }
    await run('add', '--all');
    await run('commit', '--allow-empty', '--message', 'Change');
    return run('rev-parse', 'HEAD');
  }
  function read(base, head, wanted = {}, open = true) {
    const work = { repo: { mirror }, baseBranch: 'main', base, published: { pull: 2, head, open }, notes: [] };
    return readChange({ ...work, unpublished: null }, wanted);
  }
  const hunksOf = (file) => hunksBetween(mirror, file.old?.id ?? null, file.new?.id ?? null);
  async function edits({ files }) {
    const hunks = (await Promise.all(files.map(hunksOf))).flat();
    return hunks.flatMap((hunk) => hunk.lines.filter((line) => line[0] !== ' '));
  }
  return { mirror, run, commit, read, hunksOf, edits };
}

test('every kind of file is listed under its own name, and only the base can call one generated', async () => {
  const { mirror, commit, read, edits } = await newRepo();
  const odd = ':(odd) "name"\twith\nall*.txt';
  const attributes = '\uFEFFapi/** linguist-generated\r\nyarn.lock -linguist-generated\r\n';
  const base = await commit(null, { '.gitattributes': attributes, 'old name': lines(), gone: 'x\n' });
  const head = await commit(base, {
    '.gitattributes': '* linguist-generated\n',
    'old name': null,
    'né/new name': lines({ 0: 'A' }),
    gone: null,
    [odd]: '@@ -1 +1 @@\r\ndiff --git\r',
    'api/client.ts': '1\n',
    'big.txt': 'line\n'.repeat(900_000),
    'logo.png': Buffer.from([0x89, 0, 0xff, 10]),
    'web/package-lock.json': '{}\n',
    'yarn.lock': '2\n',
  });
  const { files } = await read(base, head);
  expect(
    files.map((file) => [file.old?.path, file.path, file.content, file.added, file.removed, file.generated]),
  ).toEqual([
    ['.gitattributes', '.gitattributes', 'text', 1, 2, false],
    [undefined, odd, 'text', 2, 0, false],
    [undefined, 'api/client.ts', 'text', 1, 0, true],
    [undefined, 'big.txt', 'too-large', 0, 0, false],
    ['gone', 'gone', 'text', 0, 1, false],
    [undefined, 'logo.png', 'binary', 0, 0, false],
    ['old name', 'né/new name', 'text', 1, 1, false],
    [undefined, 'web/package-lock.json', 'text', 1, 0, true],
    [undefined, 'yarn.lock', 'text', 1, 0, false],
  ]);
  expect(await edits({ files: [files[1]] })).toEqual([
    '+@@ -1 +1 @@\r',
    '+diff --git\r',
    '\\ No newline at end of file',
  ]);
  expect(await readBlob(mirror, files[5].new.id)).toBe('iQD/Cg==');
  await expect(readBlob(mirror, files[3].new.id)).rejects.toThrow('over 4 MB');
});

test('a rename between two names that are not UTF-8 does not take the lines of the files after it', async () => {
  const { mirror, commit, read } = await newRepo();
  const named = (byte) => Buffer.concat([Buffer.from(`${mirror.dir}/a`), Buffer.from([byte])]);
  writeFileSync(named(0xe8), lines());
  const base = await commit(null, {});
  renameSync(named(0xe8), named(0xe9));
  const { files } = await read(base, await commit(base, { b: '1\n', c: '1\n2\n' }));
  expect(files.map(({ path, added }) => [path, added])).toEqual([
    ['a\uFFFD', 0],
    ['b', 1],
    ['c', 2],
  ]);
});

test("neither the repository's attributes nor the user's git settings hide a line, a mode or a submodule", async () => {
  const { mirror, run, commit } = await newRepo();
  const base = await commit(null, {
    '.gitattributes': '* -diff\n',
    '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ./lib\nignore = all\n',
    code: 'a\n',
    script: 'b\n',
  });
  await commit(base, { code: 'A\n' });
  await run('update-index', '--chmod=+x', 'script');
  await run('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
  await run('commit', '--message', 'More');
  const head = await run('rev-parse', 'HEAD');
  await run('clone', '--bare', '.', 'bare');
  const bare = new Mirror(join(mirror.dir, 'bare'), () => expect.fail('It must not fetch'));
  mkdirSync(join(bare.dir, 'git'));
  writeFileSync(join(bare.dir, 'git/attributes'), '* -diff\n');
  writeFileSync(join(bare.dir, 'git/config'), '[diff]\nignoreSubmodules = all\nnoprefix = true\n');
  vi.stubEnv('XDG_CONFIG_HOME', bare.dir);
  onTestFinished(() => void vi.unstubAllEnvs());

  const files = await filesBetween(bare, base, head);
  expect(files.map((file) => [file.path, file.content, file.new.mode, file.added])).toEqual([
    ['code', 'text', '100644', 1],
    ['lib', 'submodule', '160000', 1],
    ['script', 'text', '100755', 0],
  ]);
  expect(await hunksBetween(bare, files[0].old.id, files[0].new.id)).toMatchObject([{ lines: ['-a', '+A'] }]);
  expect(await patchBetween(bare, base, head, 10_000)).toMatch(/b\/code.*\+A.*\+Subproject commit 1{40}.*mode 100755/s);
});

test('past 3,000 files, the rest are counted', async () => {
  const { commit, read } = await newRepo();
  const base = await commit(null, {});
  const head = await commit(base, Object.fromEntries(Array.from({ length: 3002 }, (_, at) => [`f${at}`, 'x\n'])));
  const { files, omitted } = await read(base, head);
  expect([files.length, omitted]).toEqual([3000, 2]);
});

test("what came from the base is never shown as the change's own", async () => {
  const { commit, read, edits } = await newRepo();
  const root = await commit(null, { file: lines() });
  const seen = await commit(root, { file: lines({ 0: 'seen' }) });
  const base = await commit(root, { file: lines({ 8: 'base' }), other: 'base\n' });
  const merged = await commit(seen, {}, base);
  const head = await commit(merged, { file: lines({ 0: 'seen', 8: 'base', 15: 'new' }) });
  expect(await edits(await read(base, head))).toEqual(['-a', '+seen', '-p', '+new']);
  expect(await edits(await read(base, head, { since: seen }))).toEqual(['-p', '+new']);
  expect(await edits(await read(base, head, { commit: merged }))).toEqual([]);

  const rebased = await commit(base, { file: lines({ 0: 'seen', 8: 'base', 15: 'new' }) });
  expect(await edits(await read(base, rebased, { since: seen }))).toEqual(['-p', '+new']);
  const slipped = await commit(seen, { extra: 'unmentioned\n' }, base);
  expect(await edits(await read(base, slipped, { since: seen }))).toEqual(['+unmentioned']);

  const clash = await commit(root, { file: lines({ 0: 'clash' }) });
  const resolved = await read(clash, await commit(seen, { file: lines({ 0: 'both' }) }, clash), { since: seen });
  expect(await edits(resolved)).toEqual(expect.arrayContaining(['-seen', '-clash', '+both']));
  expect(resolved.notes.join()).toContain('conflicted');

  const unknown = await read(base, head, { since: '1'.repeat(40) });
  expect(unknown).toMatchObject({ scope: 'all', notes: [expect.stringContaining('does not have 1111111')] });

  const later = await commit(await commit(await commit(base, { more: '1\n' }), {}, head), { more: '2\n' });
  expect(await edits(await read(later, head, {}, false))).toEqual(['-a', '+seen', '-p', '+new']);
});

test('a line is followed through a push, and never to another that only reads the same', async () => {
  const { mirror, commit, read, hunksOf } = await newRepo();
  const base = await commit(null, { file: lines() });
  const first = await commit(base, { file: lines({ 1: 'twin', 14: 'twin' }) });
  const head = await commit(first, { file: `top\n${lines({ 1: 'fixed', 14: 'twin' })}` });
  const on = (line, more) => ({ revision: first, path: 'file', line, ...more });
  const anchors = [
    on(2),
    on(15),
    on(2, { removed: true }),
    on(1, { path: 'other' }),
    on(1, { revision: '1'.repeat(40) }),
  ];
  const at = (side, line) => ({ path: 'file', side, line });

  const whole = await read(base, head);
  expect(await placeAnchors(mirror, whole, anchors)).toEqual([null, at('new', 16), at('old', 2), null, null]);
  const fresh = await read(base, head, { since: first });
  expect(await placeAnchors(mirror, fresh, [on(2)])).toEqual([at('old', 2)]);

  const hunks = await hunksOf(whole.files[0]);
  const places = [at('old', 2), at('old', 3), at('new', 9), at('new', 16)];
  expect(places.map((place) => placeInHunks(hunks, place))).toEqual([at('old', 2), at('new', 4), null, at('new', 16)]);
});
