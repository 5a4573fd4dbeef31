import { HOUR_MS } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { FileLinks } from './file-links.ts';

test('a link opens one file of one controller, until the end of the next hour', () => {
  let now = 10.5 * HOUR_MS;
  const links = new FileLinks(() => now);
  const signature = links.to({ id: 7, name: 'a.png' }).split('/')[3];

  expect([links.admits(7, signature), links.admits(8, signature), links.admits(7, 'é')]).toEqual([true, false, false]);
  expect(new FileLinks(() => now).admits(7, signature)).toBe(false);
  now = 11.9 * HOUR_MS;
  expect(links.admits(7, signature)).toBe(true);
  now = 12 * HOUR_MS;
  expect(links.admits(7, signature)).toBe(false);
});
