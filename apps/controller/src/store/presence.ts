import type { OnlineWorker } from '../workflow/placement.ts';
import { Tenancy } from './tenancy.ts';

/** Who is online. It is kept in memory: every worker says it all again in its next heartbeat. */
export class Presence {
  readonly tenancy = new Tenancy();
  readonly #heard = new Map<number, { worker: OnlineWorker; at: number }>();
  readonly #connections = new Map<number, number>();
  readonly #vendors = new Map<string, string>();
  readonly #silenceMs: number;

  constructor(leaseMs: number) {
    // A silent worker is offline before its leases lapse, or its own jobs could be leased to it again.
    this.#silenceMs = leaseMs * 0.75;
  }

  /** Counts a connection on which the worker takes assignments. Returns what to call when it ends. */
  connected(id: number): () => void {
    const add = (change: number): void => void this.#connections.set(id, (this.#connections.get(id) ?? 0) + change);
    add(1);
    return () => {
      add(-1);
      // A worker that comes back must say what it still holds before it is given anything new.
      if (this.#connections.get(id) === 0) this.#heard.delete(id);
    };
  }

  /** When it last spoke, by `performance.now()`, if it has on this connection. */
  heardAt(id: number): number | undefined {
    return this.#heard.get(id)?.at;
  }

  heard(worker: OnlineWorker): void {
    this.#heard.set(worker.id, { worker, at: performance.now() });
    for (const { name, vendor } of worker.profile.agents) this.#vendors.set(name, vendor);
  }

  /** An agent's vendor, as last reported by any worker, online or not. */
  vendorOf(agentName: string): string | null {
    return this.#vendors.get(agentName) ?? null;
  }

  get(id: number): OnlineWorker | undefined {
    const last = this.#heard.get(id);
    const isOnline = last && this.#connections.get(id) && performance.now() - last.at < this.#silenceMs;
    return isOnline ? last.worker : undefined;
  }

  get online(): OnlineWorker[] {
    return [...this.#heard.keys()].flatMap((id) => this.get(id) ?? []);
  }
}
