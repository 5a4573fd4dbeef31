import { Bell, type Loop, sleep, startLoop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import type { SignalName } from './signals.ts';
import type { Store } from './store.ts';

export interface ViewSource<T> {
  read(): Promise<T>;
  /** Calls `changed` whenever the view may be out of date, until the returned function is called. */
  listen(changed: () => void): () => void;
  onError(error: unknown): void;
}

/** Signals are only hints, and some things (the quota, a lapsed delay) change without one. */
const REREAD_MS = 5000;
const SHORTEST_REST_MS = 400;
/** A slow read is followed by a longer rest, so that watching takes about a tenth of the database's time. */
const REST_PER_READ = 9;
/** On a busy machine a read is slow from waiting its turn, and that is when people look. */
const LONGEST_REST_MS = 2000;
const PULSE_MS = 3000;

/** A value that is computed once for all who watch it, and not at all while nobody does. */
export class SharedView<T> {
  readonly #watchers = new Set<Bell>();
  #latest: { value: T; json: string } | null = null;
  #stop: (() => void) | null = null;
  /** When the last read that succeeded began, or else the watching. */
  #readAt = 0;

  constructor(private readonly source: ViewSource<T>) {}

  get watched(): boolean {
    return this.#watchers.size > 0;
  }

  /** Yields the whole value whenever it differs, so a reconnecting browser has nothing to catch up on. */
  async *watch(signal?: AbortSignal): AsyncGenerator<T> {
    const bell = new Bell();
    this.#watchers.add(bell);
    this.#stop ??= this.#start();
    try {
      for (let sent: unknown = null; !signal?.aborted; await bell.wait(REREAD_MS, signal)) {
        const latest = this.#latest;
        if (!latest || latest === sent) continue;
        sent = latest;
        yield latest.value;
      }
    } finally {
      this.#watchers.delete(bell);
      if (!this.watched) this.#stop?.();
    }
  }

  /** Keeps yielding how many milliseconds old the value is, since silence may mean no change or no reading. */
  async *ages(signal?: AbortSignal): AsyncGenerator<number> {
    for (; !signal?.aborted; await sleep(PULSE_MS, signal)) if (this.watched) yield performance.now() - this.#readAt;
  }

  #start(): () => void {
    this.#readAt = performance.now();
    const loop: Loop = startLoop((signal) => this.#refresh(signal), this.source.onError);
    const unlisten = this.source.listen(loop.wake);
    return () => {
      unlisten();
      void loop.stop();
      this.#latest = null;
      this.#stop = null;
    };
  }

  async #refresh(signal: AbortSignal): Promise<number> {
    const startedAt = performance.now();
    const value = await this.source.read();
    const json = JSON.stringify(value);
    if (!signal.aborted) this.#readAt = startedAt;
    if (!signal.aborted && json !== this.#latest?.json) {
      this.#latest = { value, json };
      for (const bell of this.#watchers) bell.ring();
    }
    const restMs = (performance.now() - startedAt) * REST_PER_READ;
    await sleep(Math.min(Math.max(SHORTEST_REST_MS, restMs), LONGEST_REST_MS), signal);
    return REREAD_MS;
  }
}

/** A view that is read again at these signals, or at those of the item with this id. */
export function viewOf<T>({ signals, log }: Store, on: SignalName[] | number, read: () => Promise<T>): SharedView<T> {
  return new SharedView({
    read,
    listen: (changed) => (typeof on === 'number' ? signals.followItem(on, changed) : signals.follow(on, changed)),
    onError: (error) => log.warn({ reason: messageOf(error) }, 'the page could not be brought up to date'),
  });
}
