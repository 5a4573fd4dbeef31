import { expect, test } from 'vitest';
import { environmentNote } from './prompts.ts';

test.each([
  ['write', true],
  ['read', false],
  ['review', false],
])('with %s access, the promise to commit what is left is made: %s', (access, promised) => {
  expect(environmentNote({ setup: null, access }, null, null).includes('leave uncommitted')).toBe(promised);
});
