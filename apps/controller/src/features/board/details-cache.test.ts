import { expect, test, vi } from 'vitest';
import { DetailsCache, VIEWER_READINGS_PER_HOUR } from './details-cache.ts';

function setUp() {
  const clock = { now: 0 };
  const cache = new DetailsCache(() => clock.now);
  let readings = 0;
  const read = vi.fn(async () => ++readings);
  return { clock, read, get: (key, stamp, role) => cache.get(key, stamp, role, read) };
}

test('one reading serves everybody, until the entry changes or, for an administrator, time passes', async () => {
  const { clock, read, get } = setUp();
  await Promise.all([get('a', '1', 'admin'), get('a', '1', 'admin'), get('a', '1', 'viewer')]);
  clock.now += 60_000;
  expect((await get('a', '1', 'viewer')).value).toBe(1);
  expect((await get('a', '1', 'admin')).value).toBe(2);
  expect((await get('a', '2', 'viewer')).value).toBe(3);
  expect(read).toHaveBeenCalledTimes(3);
});

test('past their share, viewers get what is already held, and an administrator still reads', async () => {
  const { clock, read, get } = setUp();
  for (let nth = 0; nth < VIEWER_READINGS_PER_HOUR; nth++) await get(`entry ${nth}`, '1', 'viewer');
  await expect(get('other', '1', 'viewer')).rejects.toThrow('share');
  expect(await get('entry 0', '2', 'viewer')).toEqual({ value: 1, problem: expect.stringContaining('share') });
  expect(read).toHaveBeenCalledTimes(VIEWER_READINGS_PER_HOUR);
  expect((await get('other', '1', 'admin')).problem).toBeNull();
  clock.now += 61 * 60_000;
  expect((await get('another', '1', 'viewer')).problem).toBeNull();
});

test('a failure is shared too, leaves the last reading in place, and is tried again later', async () => {
  const { clock, read, get } = setUp();
  await get('a', '1', 'admin');
  read.mockRejectedValueOnce(new Error('Down'));
  for (const role of ['admin', 'viewer']) expect(await get('a', '2', role)).toEqual({ value: 1, problem: 'Down' });
  clock.now += 60_000;
  expect(await get('a', '2', 'viewer')).toEqual({ value: 2, problem: null });
});
