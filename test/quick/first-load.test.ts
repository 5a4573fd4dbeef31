import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/machine.ts';

const PAGE = join(ROOT, 'dist/web');
const read = (name) => readFileSync(join(PAGE, name), 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, capture]) => capture);

test("the diff's component, highlighter and styles are in none of the files that the page starts with", () => {
  const first = new Set(captures(read('index.html'), /"\/assets\/([\w.-]+\.(?:js|css))"/g));
  for (const name of first) {
    for (const imported of captures(read(name), /(?:from|import)\s*["'`]\.\/([\w.-]+\.js)/g)) first.add(imported);
  }
  expect(first.size).toBeGreaterThan(1);
  const all = readdirSync(PAGE).filter((name) => /\.(js|css)$/.test(name));
  for (const sign of ['diff-gutter', 'template-punctuation', 'Since I last looked']) {
    const holders = all.filter((name) => read(name).includes(sign));
    expect(holders).not.toEqual([]);
    expect(holders.filter((name) => first.has(name))).toEqual([]);
  }
});
