import { expect, test } from 'vitest';
import { dealSlots } from './use-slots.ts';

const before = dealSlots(['a', 'b'], new Map(), false);
const [first, second] = before.values();

test('an element stays with its entry, and is never passed to another', () => {
  const slots = dealSlots(['c', 'b'], before, false);
  expect(slots.get('b')).toBe(second);
  expect([first, second]).not.toContain(slots.get('c'));
});

test('a search refills the elements in their order, and adds new ones after them', () => {
  const slots = [...dealSlots(['c', 'a', 'b'], before, true).values()];
  expect(slots.slice(0, 2)).toEqual([first, second]);
  expect(new Set(slots).size).toBe(3);
});
