import type { SyncDeps } from '../../sync/deps.ts';
import type { Sources } from './sources.ts';

export interface BoardDeps extends SyncDeps {
  /** What the board shows. */
  sources: Sources;
}
