import { expect, test } from 'vitest';
import { isShown } from './sources.ts';

test("GitHub's whole seconds are compared with our milliseconds as times", () => {
  const closed = { closedAt: '2030-01-01T00:00:12Z' };
  expect(isShown(closed, '2030-01-01T00:00:11.999Z')).toBe(true);
  expect(isShown(closed, '2030-01-01T00:00:12.000Z')).toBe(false);
  expect(isShown(closed, '2030-01-01T00:00:12.345Z')).toBe(false);
});
