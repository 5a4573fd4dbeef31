/** Far more than a worker with every slot busy has open, so that only a caller gone wrong meets it. */
export const MOST_CALLS = 1000;

/** A subscription is over when it is stopped, or when it ends by itself, which aborts no signal. */
export function untilOver<T>(values: AsyncIterable<T>, leave: () => void, signal?: AbortSignal): AsyncIterable<T> {
  if (signal?.aborted) leave();
  signal?.addEventListener('abort', leave);
  return (async function* (): AsyncGenerator<T> {
    try {
      yield* values;
    } finally {
      leave();
    }
  })();
}
