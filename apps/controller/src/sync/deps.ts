import type { Account, Forge } from '@nightcrew/forge';
import type { Store } from '../store/store.ts';

/** What reading from and writing to a forge takes. */
export interface SyncDeps extends Store {
  /** For what belongs to no watched repository, such as the board's sources. Otherwise use `repo.forge`. */
  forge: Forge;
  /** The token's owner: usually also the person who labels. */
  account: Account;
}
