import { expect, test } from 'vitest';
import { placeIn, roundFrom } from './round.ts';

const needs = (...items) => items.map((item) => ({ item }));

test('a round begins at any item and comes to each once', () => {
  const all = needs('a', 'b', 'c');
  const state = roundFrom(all, 1);
  expect(placeIn(state, 'b', all)).toMatchObject({ nth: 1, previous: null, next: 'c' });
  expect(placeIn(state, 'a', all)).toMatchObject({ nth: 3, previous: 'c', next: null });
});

test('what was dealt with keeps its place, what somebody else settled is passed over, and what is new comes last', () => {
  expect(placeIn({ round: ['a', 'b', 'c', 'd'] }, 'b', needs('e', 'd', 'a'))).toEqual({
    state: { round: ['a', 'b', 'd', 'e'] },
    nth: 2,
    previous: 'a',
    next: 'd',
  });
});

test('a round holds until the needs are known, and no other page is in one', () => {
  expect(placeIn({ round: ['a', 'b'] }, 'a', null).next).toBe('b');
  expect(placeIn({ round: ['a'] }, 'b', needs('b'))).toBeNull();
  expect(placeIn(null, 'a', needs('a'))).toBeNull();
});
