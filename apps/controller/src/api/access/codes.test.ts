import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Codes } from './codes.ts';

let codes: Codes;
const redeem = (code) => codes.redeem(code, async (grant) => grant);

beforeEach(() => {
  vi.useFakeTimers();
  codes = new Codes('pairing code', 'nightcrew pair');
});
afterEach(() => vi.useRealTimers());

test('a code works as often as it was made for, however it is typed and however many race for it', async () => {
  const { code } = codes.issue(2);
  const typed = code.toLowerCase().replaceAll('-', ' ').replaceAll('0', 'o').replaceAll('1', 'l');
  expect(await Promise.allSettled([code, typed, code].map(redeem))).toMatchObject([
    { value: { shared: true } },
    { value: { shared: true } },
    { reason: { message: expect.stringMatching(/already been used.*nightcrew pair/) } },
  ]);
});

test('a use that fails leaves the code good', async () => {
  const { code } = codes.issue();
  await expect(codes.redeem(code, () => Promise.reject(new Error('name taken')))).rejects.toThrow('name taken');
  expect(await redeem(code)).toEqual({ shared: false });
});

test('a code lasts ten minutes', async () => {
  const [early, late] = [codes.issue(), codes.issue()];
  vi.advanceTimersByTime(599_999);
  await redeem(early.code);
  vi.advanceTimersByTime(1);
  await expect(redeem(late.code)).rejects.toThrow(/has expired/);
});

test('ten wrong tries shut out even the right code, for a minute', async () => {
  const { code } = codes.issue();
  for (let tries = 0; tries < 10; tries++) await expect(redeem('wrong')).rejects.toThrow(/is wrong/);
  await expect(redeem(code)).rejects.toThrow(/Wait a minute/);
  vi.advanceTimersByTime(60_000);
  expect(await redeem(code)).toEqual({ shared: false });
});

test('nine wrong tries shut nobody out, and a flood of them does not outlast its minute', async () => {
  const { code } = codes.issue(2);
  const guess = (times) => Promise.allSettled(Array.from({ length: times }, () => redeem('wrong')));
  await guess(9);
  await redeem(code);
  const judged = (await guess(10_000)).filter(({ reason }) => reason.message.includes('is wrong'));
  expect(judged).toHaveLength(1);
  vi.advanceTimersByTime(60_000);
  expect(await redeem(code)).toEqual({ shared: true });
});
