import { mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { updateDist } from '../../scripts/update-dist.mjs';

function distFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'nightcrew-dist-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const to = join(dir, 'dist');
  function build(name, keepOldMs) {
    const from = mkdtempSync(join(dir, 'build-'));
    writeFileSync(join(from, 'cli.js'), name);
    writeFileSync(join(from, `chunk-${name}.js`), name);
    updateDist({ from, to, entry: 'cli.js', keepOldMs });
  }
  return { to, build };
}

test('a rebuild leaves a running command its chunks, and the file that it is reading', () => {
  const { to, build } = distFolder();
  build('old', 3_600_000);
  const beingRead = openSync(join(to, 'cli.js'), 'r');
  build('new', 3_600_000);
  expect(readdirSync(to).sort()).toEqual(['chunk-new.js', 'chunk-old.js', 'cli.js']);
  expect(readFileSync(beingRead, 'utf8')).toBe('old');
  expect(readFileSync(join(to, 'cli.js'), 'utf8')).toBe('new');
});

test("pruning removes earlier chunks, and not another build's folder", () => {
  const { to, build } = distFolder();
  build('old', 0);
  mkdirSync(join(to, 'web'));
  build('new', 0);
  expect(readdirSync(to).sort()).toEqual(['chunk-new.js', 'cli.js', 'web']);
});
