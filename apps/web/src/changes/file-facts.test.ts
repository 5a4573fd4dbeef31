import { expect, test } from 'vitest';
import { factsOf } from './file-facts.ts';

const added = (path, content) => ({ path, content, old: null, new: { path, id: 'a', mode: '100644', bytes: 9 } });

test.each([
  ['login.js', 'binary', true],
  ['logo.png', 'too-large', true],
  ['logo.png', 'binary', false],
  ['login.js', 'text', false],
])('%s, as %s, is said to be unread: %s', (path, content, unread) => {
  expect(/not shown.*nobody has read/.test(factsOf(added(path, content)).join(' '))).toBe(unread);
});
