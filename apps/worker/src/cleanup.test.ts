import { expect, onTestFinished, test, vi } from 'vitest';
import { Cleanup } from './cleanup.ts';

test('a removal that failed is tried again after a pause, and a worktree that is kept is looked at once', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const takeTurn = vi.fn().mockRejectedValueOnce(new Error('No space left')).mockResolvedValue(false);
  const cleanup = new Cleanup({ takeTurn, logger: { warn() {} } });
  const triesAfter = async (ms) => {
    vi.advanceTimersByTime(ms);
    cleanup.sweep([1]);
    await cleanup.idle();
    return takeTurn.mock.calls.length;
  };
  expect([await triesAfter(0), await triesAfter(0), await triesAfter(2000), await triesAfter(60_000)]).toEqual([
    1, 1, 2, 2,
  ]);
});
