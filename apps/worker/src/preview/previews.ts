import { setMaxListeners } from 'node:events';
import { messageOf } from '@nightcrew/protocol';
import { type PreviewContext, runPreview } from './run.ts';

/** Keeps the running previews in step with the controller's assignments. They take no slot, and hold nobody's work. */
export class Previews {
  readonly #worker: PreviewContext;
  readonly #running = new Map<string, { stopping: AbortController; over: Promise<void> }>();
  /** Those that the last assignments named. None is run twice. */
  #assigned: string[] = [];
  #closed = false;

  constructor(worker: PreviewContext) {
    this.#worker = worker;
  }

  assign(ids: string[]): void {
    for (const [id, { stopping }] of this.#running) if (!ids.includes(id)) stopping.abort();
    for (const id of ids) if (!this.#closed && !this.#assigned.includes(id)) this.#start(id);
    this.#assigned = ids;
  }

  stopAll(): void {
    for (const { stopping } of this.#running.values()) stopping.abort();
  }

  /** Resolves once their processes and checkouts are gone. */
  async close(): Promise<void> {
    this.#closed = true;
    this.stopAll();
    await Promise.all([...this.#running.values()].map(({ over }) => over));
  }

  #start(id: string): void {
    const stopping = new AbortController();
    // Each of its tunnels listens.
    setMaxListeners(0, stopping.signal);
    const over = runPreview(this.#worker, id, stopping)
      .catch((error) => {
        if (!stopping.signal.aborted) this.#worker.logger.warn({ reason: messageOf(error) }, 'A preview broke off');
      })
      .finally(() => {
        stopping.abort();
        this.#running.delete(id);
      });
    this.#running.set(id, { stopping, over });
  }
}
