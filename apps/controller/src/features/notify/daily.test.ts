import { expect, test } from 'vitest';
import { isDigestDue } from './digest.ts';

test.each([
  ['before the time', '01T07:30', '02T07:29', false],
  ['at the time', '01T07:30', '02T07:30', true],
  ['on waking after the time', '01T07:30', '02T23:59', true],
  ['the morning after a late one', '01T23:59', '02T07:30', true],
  ['after days away, before the time', '01T07:30', '09T06:00', false],
  ['again that day', '02T07:30', '02T12:00', false],
  ['again after the time was moved later', '02T06:00', '02T07:30', false],
  ['after the clock was put back', '03T07:30', '02T08:00', false],
  ['for the first time', null, '02T08:00', true],
])('whether the 07:30 digest is due %s', (_, last, now, due) => {
  expect(isDigestDue('07:30', last && new Date(`2030-01-${last}`), new Date(`2030-01-${now}`))).toBe(due);
});
