import { execFileSync } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { PNG } from '@nightcrew/agents/testing';
import { createRedactor, evidenceSchema, LIMITS } from '@nightcrew/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { findLocalFiles } from '../git/local-files.ts';
import { collectEvidence } from './evidence.ts';

const ENV = 'PIN=1234\nAPI_KEY=a-very-secret-value\n';

function newJob(files, localFiles = {}) {
  const root = mkdtempSync(join(tmpdir(), 'nightcrew-evidence-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [folder, kept] = [join(root, 'scratch/evidence'), join(root, 'kept')];
  mkdirSync(folder, { recursive: true });
  const write = (top, entries) => {
    for (const [path, content] of Object.entries(entries)) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      writeFileSync(join(top, path), content);
    }
  };
  write(folder, files);
  write(join(root, 'files/acme/shop'), localFiles);
  write(root, { 'outside/private.txt': 'private' });
  async function collect() {
    const found = await findLocalFiles(join(root, 'files'), 'acme/shop');
    const redact = createRedactor(found.flatMap(({ values }) => values));
    const evidence = await collectEvidence(join(root, 'scratch'), kept, { localFiles: found, redact });
    return Object.fromEntries(
      evidenceSchema
        .array()
        .parse(evidence)
        .map(({ name, problem }) => [name, problem ?? readFileSync(join(kept, name))]),
    );
  }
  return { root, folder, kept, collect };
}

test('files are taken byte for byte, from folders too, under plain names that differ', async () => {
  const [text, archive] = [Buffer.from('\uFEFFGrüße\r\n'), gzipSync('trace')];
  const { collect } = newJob({ 'a b.png': PNG, 'a/b.png': PNG, '-rf "$x"\n.txt': text, '結果.gz': archive, empty: '' });
  expect(await collect()).toEqual({
    'a-b.png': PNG,
    'a-b-2.png': PNG,
    'rf-x-.txt': text,
    '結果.gz': archive,
    empty: Buffer.alloc(0),
  });
});

test('no link is followed, not even one in place of the folder, and a pipe holds nothing up', async () => {
  const { root, folder, kept, collect } = newJob({ 'after.png': PNG });
  symlinkSync(join(root, 'outside/private.txt'), join(folder, 'file'));
  symlinkSync(join(root, 'outside'), join(folder, 'folder'));
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  const refused = expect.stringContaining('It is a link');
  expect(await collect()).toEqual({ 'after.png': PNG, file: refused, folder: refused, pipe: refused });
  expect(readdirSync(kept)).toEqual(['after.png']);

  rmSync(folder, { recursive: true });
  symlinkSync(join(root, 'outside'), folder);
  expect(await collect()).toEqual({});
});

test("the worker's local files do not leave: whole, quoted, packed or inside a picture", async () => {
  const files = {
    '.env': 'PIN=1234\n',
    'copy.txt': `The settings:\n${ENV}`,
    'log.txt': 'Called with a-very-secret-value.',
    'packed.gz': gzipSync(ENV),
    'wide.txt': Buffer.from(ENV, 'utf16le'),
    'stuffed.png': Buffer.concat([PNG, Buffer.from('a-very-secret-value')]),
    'after.png': PNG,
  };
  expect(await newJob(files, { '.env': ENV }).collect()).toEqual({
    env: expect.stringContaining('local files'),
    'copy.txt': expect.stringContaining('local files'),
    'log.txt': Buffer.from('Called with [redacted].'),
    'packed.gz': expect.stringContaining('Only pictures'),
    'wide.txt': expect.stringContaining('Only pictures'),
    'stuffed.png': 'It seems to hold a secret.',
    'after.png': PNG,
  });
});

test("a recording's random bytes are not taken for a password in an address", async () => {
  const noisy = Buffer.concat([PNG, Buffer.from('://\xff\x01k:\x02\xfe@', 'latin1')]);
  const telling = Buffer.concat([PNG, Buffer.from('postgres://shop:hünter2@db')]);
  expect(await newJob({ 'noisy.png': noisy, 'telling.png': telling }).collect()).toEqual({
    'noisy.png': noisy,
    'telling.png': 'It seems to hold a secret.',
  });
});

test('what is past the limits is named, and a large report does not crowd out the screenshots', async () => {
  const report = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`coverage/${index}.html`, 'x']));
  const { folder, collect } = newJob({ ...report, 'a-film.webm': '', 'z.png': PNG });
  truncateSync(join(folder, 'a-film.webm'), LIMITS.jobFileBytes + 1);
  const evidence = await collect();
  const past = expect.stringContaining('20 files and 100 MB');
  expect(evidence).toMatchObject({ 'a-film.webm': past, 'z.png': PNG, 'coverage-19.html': past, 'more-files': past });
  expect(Object.values(evidence).filter(Buffer.isBuffer)).toHaveLength(20);
});
