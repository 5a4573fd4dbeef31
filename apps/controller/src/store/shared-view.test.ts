import { expect, onTestFinished, test, vi } from 'vitest';
import { SharedView } from './shared-view.ts';

function counterView() {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const source = { value: 0, changed: null, onError: vi.fn(), read: vi.fn(async () => source.value) };
  const listen = (changed) => {
    source.changed = changed;
    return () => (source.changed = null);
  };
  const view = new SharedView({ ...source, listen });
  function watch() {
    const leaving = new AbortController();
    const seen = [];
    const done = (async () => {
      for await (const value of view.watch(leaving.signal)) seen.push(value);
    })();
    const leave = () => {
      leaving.abort();
      return done;
    };
    onTestFinished(leave);
    return { seen, leave };
  }
  return { source, view, watch };
}

const until = (check) => vi.waitFor(check, { timeout: 60_000 });

test('many watchers and a burst of changes cost one more read', async () => {
  const { source, watch } = counterView();
  const watchers = Array.from({ length: 20 }, watch);
  await until(() => expect(watchers.map(({ seen }) => seen)).toEqual(watchers.map(() => [0])));
  for (source.value = 0; source.value < 100; source.value++) source.changed();
  await until(() => expect(watchers.map(({ seen }) => seen)).toEqual(watchers.map(() => [0, 100])));
  expect(source.read).toHaveBeenCalledTimes(2);
});

test('a value that is the same is not sent again', async () => {
  const { source, watch } = counterView();
  const { seen } = watch();
  source.changed();
  await until(() => expect(source.read).toHaveBeenCalledTimes(2));
  source.value = 1;
  source.changed();
  await until(() => expect(seen).toEqual([0, 1]));
});

test('it stops when the last watcher leaves, and the next one sees nothing stale', async () => {
  const { source, watch } = counterView();
  const first = watch();
  await until(() => expect(first.seen).toEqual([0]));
  await first.leave();
  expect(source.changed).toBeNull();
  source.value = 7;
  const second = watch();
  await until(() => expect(second.seen).toEqual([7]));
});

test('a failed read is reported and tried again', async () => {
  const { source, watch } = counterView();
  source.read.mockRejectedValueOnce(new Error('away'));
  const { seen } = watch();
  await until(() => expect(seen).toEqual([0]));
  expect(source.onError).toHaveBeenCalledOnce();
});

test('a slow read shows in the age of the value, and holds back the next only briefly', async () => {
  const { source, view, watch } = counterView();
  const age = async () => (await view.ages().next()).value;
  source.read.mockImplementationOnce(async () => vi.advanceTimersByTime(3_600_000) && 0);
  const { seen } = watch();
  await until(() => expect(seen).toEqual([0]));
  expect(await age()).toBeGreaterThanOrEqual(3_600_000);
  source.value = 1;
  source.changed();
  await until(() => expect(seen).toEqual([0, 1]));
  expect(await age()).toBeLessThan(3_600_000);
});
