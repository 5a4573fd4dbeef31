import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scripts } from '../../package.json';
import { ROOT } from '../support/machine.ts';

const DOCS = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const prose = (page) => read(page).replace(/^```.*?^```/gms, '');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, capture]) => capture);
const linksIn = (page) => captures(prose(page), /\]\((?!https?:)([^)]+)\)/g);

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return captures(prose(page), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

test('the README links to every page', () => {
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(DOCS));
});

describe.each(['README.md', ...DOCS])('%s', (page) => {
  test('links to files and headings that exist', () => {
    expect(linksIn(page).filter((link) => !leadsSomewhere(page, link))).toEqual([]);
  });

  test('names repository paths that exist', () => {
    const paths = captures(read(page), /[\s`]((?:apps|packages|test|scripts|bin|docs|\.ci)\/[\w./-]*\w)/g);
    expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });

  test('names npm scripts that exist', () => {
    expect(Object.keys(scripts)).toEqual(expect.arrayContaining(captures(read(page), /npm run ([\w:-]+)/g)));
  });
});
