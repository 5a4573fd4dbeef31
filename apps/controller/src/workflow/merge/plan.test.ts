import { expect, test } from 'vitest';
import { planMerges } from './plan.ts';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const turn = (holdsUp, ms = 1) => ({ until: new Date(NOW + ms).toISOString(), holdsUp });
const pull = (number, more) => ({ pull: number, ready: true, sending: false, paths: ['shared'], turn: null, ...more });
const next = (...contenders) => planMerges(contenders, NOW).next;

test('the oldest that is ready goes first, and the rest say whom they follow', () => {
  expect(planMerges([pull(3), pull(1, { ready: false }), pull(2)], NOW)).toEqual({
    next: 2,
    order: [
      { pull: 2, after: null },
      { pull: 3, after: 2 },
      { pull: 1, after: null },
    ],
  });
});

test('nothing goes while a merge is being sent', () => {
  expect(
    next(
      pull(1, { turn: turn('all') }),
      pull(2, { ready: false, sending: true, turn: turn('all'), paths: [] }),
      pull(3, { paths: ['other'] }),
    ),
  ).toBeNull();
});

test('one that is catching up keeps its place until it counts as stalled', () => {
  expect(next(pull(1), pull(2, { ready: false, turn: turn('all') }), pull(3, { paths: ['other'] }))).toBeNull();
  expect(next(pull(1), pull(2, { turn: turn('all') }))).toBe(2);
  expect(next(pull(1, { ready: false, sending: true, turn: turn('all', -1) }), pull(2))).toBe(2);
  expect(next(pull(1, { ready: false, turn: turn('all', -1) }), pull(2))).toBe(2);
});

test('while a conflict is resolved, only those that touch the same files wait', () => {
  const resolving = pull(1, { ready: false, turn: turn('overlapping') });
  expect(next(resolving, pull(2))).toBeNull();
  expect(next(resolving, pull(2), pull(3, { paths: ['other'] }))).toBe(3);
});
