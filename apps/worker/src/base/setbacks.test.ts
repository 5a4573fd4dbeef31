import { expect, test } from 'vitest';
import { isResting, setbackOf } from './setbacks.ts';

const MINUTE = 60_000;
const BASE = { commit: 'a', setup: 'npm ci' };
const known = { recipe: 'same', count: 3, at: 1000 };
const rehearsed = (at, outcome, commit = 'a') => ({
  commit,
  at: new Date(at).toISOString(),
  steps: [{ kind: 'setup', command: 'npm ci', outcome }],
});

test('each failure in a row is followed by a longer rest, of a day at most', () => {
  const rests = [1, 2, 3, 4, 5, 50].map((count) =>
    [10, 40, 160, 640, 1440].find((minutes) => !isResting({ count, at: 0 }, minutes * MINUTE)),
  );
  expect(rests).toEqual([10, 40, 160, 640, 1440, 1440]);
});

test.each([
  ['stands for the same recipe', 'same', known, rehearsed(900, 'failed'), known],
  ['ends with other settings', 'other', known, rehearsed(900, 'failed'), undefined],
  ['ends with a later pass', 'same', known, rehearsed(2000, 'passed'), undefined],
  ["begins with a job's failure", 'same', undefined, rehearsed(900, 'failed'), { recipe: 'same', count: 1, at: 900 }],
  ['does not follow from a failure on another commit', 'same', undefined, rehearsed(900, 'failed', 'b'), undefined],
])('a setback %s', (_, recipe, before, last, after) => {
  expect(setbackOf(BASE, recipe, before, last)).toEqual(after);
});
