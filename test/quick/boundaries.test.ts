import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** Lints one import under the project's own biome.json, in a folder of its own. */
async function lintImport(file, specifier) {
  const dir = mkdtempSync(join(tmpdir(), 'nightcrew-lint-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  copyFileSync(join(root, 'biome.json'), join(dir, 'biome.json'));
  mkdirSync(dirname(join(dir, file)), { recursive: true });
  writeFileSync(join(dir, file), `import { thing } from '${specifier}';\n\nthing();\n`);
  const biome = join(root, 'node_modules/.bin/biome');
  return execa(biome, ['lint', '--vcs-enabled=false', file], { cwd: dir, reject: false, all: true });
}

test.each([
  ['packages/github/src/x.ts', '@nightcrew/controller'],
  ['packages/agents/src/x.ts', '@nightcrew/worker'],
  ['packages/host/src/x.ts', '../../../apps/cli/src/home.ts'],
  ['packages/protocol/src/x.ts', 'node:fs/promises'],
  ['packages/protocol/src/x.ts', '@nightcrew/host'],
  ['apps/worker/src/x.ts', '@nightcrew/controller'],
  ['apps/worker/src/x.ts', '@nightcrew/github'],
  ['apps/worker/src/x.ts', '../../controller/src/index.ts'],
  ['apps/web/src/x.ts', '@nightcrew/controller'],
  ['apps/controller/src/workflow/x.ts', 'kysely'],
  ['apps/controller/src/workflow/x.ts', '../db/index.ts'],
])('lint refuses %s importing %s', async (file, specifier) => {
  const { exitCode, all } = await lintImport(file, specifier);
  expect(all).toContain('noRestrictedImports');
  expect(exitCode).toBe(1);
});

test.each([
  ['packages/github/src/x.ts', '@nightcrew/protocol'],
  ['apps/worker/src/x.ts', '@nightcrew/controller/router-type'],
  ['apps/cli/src/x.ts', '@nightcrew/controller'],
  ['apps/controller/src/workflow/x.ts', './y.ts'],
])('lint lets %s import %s', async (file, specifier) => {
  const { exitCode, all } = await lintImport(file, specifier);
  expect(exitCode, all).toBe(0);
});
