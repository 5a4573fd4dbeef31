import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { machineWithGitHub } from './github.ts';

test('in a script, init proposes in comments, runs nothing, and writes the file for a repository it cannot read', async () => {
  const { run, owner, home, dir } = await machineWithGitHub();
  await owner.createRepo('web', {
    'package.json': `\uFEFF${JSON.stringify({ scripts: { test: `echo > ${dir}/ran && node --test` } })}`,
    'pnpm-lock.yaml': '',
    'CONTRIBUTING.md': 'Every commit needs a Signed-off-by line.',
    'Makefile/notes.md': 'A folder with the name of a file that init reads.',
  });
  const { stdout, stderr, exitCode } = await run(['init', 'acme/web', 'acme/gone', '--force']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/setup +pnpm install --frozen-lockfile\n +check +pnpm test/);
  expect(stdout).toMatch(/acme\/web asks for a sign-off.*signOff: true/);
  expect(stderr).toMatch(/acme\/gone could not be read.*Check the spelling/);
  expect(existsSync(join(dir, 'ran'))).toBe(false);

  const text = readFileSync(join(home, 'config.yaml'), 'utf8');
  expect(parse(text).repos).toEqual(['acme/web', 'acme/gone'].map((name) => ({ name, draftOnFailure: true })));
  expect(parse(text.replace(/# (?=setup|check)/g, '')).repos[0]).toMatchObject({
    setup: 'pnpm install --frozen-lockfile',
    check: 'pnpm test',
  });
});
