import type { Account, GitHub } from '@nightcrew/github';
import type { Store } from '../store/store.ts';

/** What reading from and writing to GitHub takes. */
export interface SyncDeps extends Store {
  github: GitHub;
  /** The token's owner: usually also the person who labels. */
  account: Account;
}
