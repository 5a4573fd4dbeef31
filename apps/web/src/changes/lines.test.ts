import { expect, test } from 'vitest';
import { highlight } from './highlight.ts';
import { linesOf, withMarks } from './lines.ts';

const hunk = (start, ...lines) => ({ oldStart: start, newStart: start, heading: `@@ ${start}`, lines });
const contents = ({ hunks }) => hunks.flatMap(({ changes }) => changes.map(({ content }) => content));
const textOf = (tokens) => tokens.map(({ value, children }) => value ?? textOf(children)).join('');

test('a CR is marked only where the line endings differ', () => {
  const alike = linesOf([hunk(1, ' a\r', '+b', '\\ No newline at end of file')]);
  expect([contents(alike), alike.crlf, alike.unended]).toMatchObject([['a', 'b'], true, [{ lineNumber: 2 }]]);
  expect(contents(linesOf([hunk(1, '-a', '+a\r')])).map(withMarks)).toEqual([['a'], ['a', '[CR]', '']]);
});

test('what hides or reorders text is marked, and an emoji is not', () => {
  expect(withMarks('a\u202Eb\nc👩‍💻')).toEqual(['a', '[hidden U+202E]', 'b', '[LF]', 'c👩‍💻']);
  expect(withMarks('input[hidden]')).toEqual(['input[hidden]']);
});

test('a very long line is cut, with how much, until it is asked for', () => {
  const hunks = [hunk(1, `+${'x'.repeat(5000)}`)];
  expect(contents(linesOf(hunks))[0]).toMatch(/^x{1000}… \[4,000 more characters\]$/);
  expect(contents(linesOf(hunks, true))[0]).toHaveLength(5000);
});

test('colouring keeps each text on its own line, and a comment within its hunk', () => {
  const { hunks } = linesOf([
    hunk(3, ' /* open', '-', '-let a = 1', '+x', '+let a = 2'),
    hunk(90, '-/* 😀 */', '+const b\r'),
  ]);
  const tokens = highlight(hunks, 'src/a.ts');
  expect([3, 4, 5, 90].map((line) => textOf(tokens.new[line - 1]))).toEqual(['/* open', 'x', 'let a = 2', 'const b\r']);
  expect([4, 5, 90].map((line) => textOf(tokens.old[line - 1]))).toEqual(['', 'let a = 1', '/* 😀 */']);
  expect(tokens.new[89][0].properties.className).toContain('keyword');
});

test.each(['constructor', 'a.extend', 'a.__proto__', 'Makefile'])('a file called %s is drawn', (path) => {
  expect(textOf(highlight(linesOf([hunk(1, '+all: b')]).hunks, path).new[0])).toBe('all: b');
});
