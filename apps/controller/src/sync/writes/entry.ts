import type { ItemRow } from '../../store/items.ts';
import type { Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { GitHubWrite, WriteOf } from '../../workflow/effects.ts';
import type { ItemEvent } from '../../workflow/events.ts';

export interface Entry<Kind extends GitHubWrite['kind']> {
  id: number;
  nonce: string;
  write: WriteOf<Kind>;
  /** An earlier try may have reached GitHub: look before writing again. */
  isRepeat: boolean;
  item: ItemRow;
  repo: Repo;
}

/** Makes one write, safely however often it is called, and returns what the workflow should hear of it. */
export type Sender<Kind extends GitHubWrite['kind']> = (ctx: Store, entry: Entry<Kind>) => Promise<ItemEvent[]>;
