import type { Checkout } from './checkout.ts';
import type { Leftovers } from './leftovers.ts';

/** What no commit may bring in: the local files by path, and copies of the secret ones by content. */
export interface Private {
  paths: string[];
  blobs: string[];
}

/** A checkout that knows which of its files are not the agent's work. */
export interface WorkCheckout extends Checkout {
  readonly private: Private;
  readonly leftovers: Leftovers;
}
