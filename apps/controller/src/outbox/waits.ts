import { ForgeError } from '@nightcrew/forge';
import { messageOf } from '@nightcrew/protocol';
import type { Store } from '../store/store.ts';

/** GitHub can answer a read with what was true this long ago, whatever it has told us since. */
export function lagMs({ config }: Pick<Store, 'config'>): number {
  return config.github.lagSeconds * 1000;
}

/** Why something must wait for GitHub, in words. */
export function waitingReason(error: unknown): string {
  const retryAt = error instanceof ForgeError ? error.details.retryAt : undefined;
  return retryAt ? `${messageOf(error)}; waiting until ${new Date(retryAt).toISOString()}` : messageOf(error);
}

export interface Retry {
  delayMs: number;
  /** The new count of the failures that lead to giving up. */
  failures: number;
}

/** The pause after a run of failures: doubling from `firstMs`, up to `longestMs`. */
export function backoffMs(failures: number, firstMs: number, longestMs = 60_000): number {
  return Math.min(firstMs * 2 ** Math.max(0, failures - 1), Math.max(firstMs, longestMs));
}
