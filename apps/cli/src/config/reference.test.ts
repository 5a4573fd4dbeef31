import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parseConfig } from './parse.ts';
import { settings } from './reference.ts';

const root = new URL('../../../../', import.meta.url);

test('every setting has a description', () => {
  expect(settings().map(({ name }) => name)).toEqual(
    expect.arrayContaining(['repos[].check', 'worker.agents.<name>.model']),
  );
  expect(settings().filter(({ shape }) => !shape.description)).toEqual([]);
});

test('the reference page and the JSON Schema are current', async () => {
  const run = await execa('tsx', ['scripts/generate-config-docs.ts', '--check'], {
    cwd: root,
    preferLocal: true,
    reject: false,
  });
  expect(run.exitCode, run.stderr).toBe(0);
});

test("the reference page's example is valid", () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(new URL('docs/reference/configuration.md', root), 'utf8'));
  expect(parseConfig(example, 'example').repos).toHaveLength(2);
});
