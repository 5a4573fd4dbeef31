import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { conversationSchema } from '@nightcrew/agents';
import { z } from 'zod';
import { snapshotSchema } from './git/snapshot.ts';
import { readState, writeState } from './state-file.ts';

const stateSchema = z.object({
  /** `owner/repo#N`. */
  name: z.string(),
  repoId: z.int(),
  number: z.int(),
  /** The local branch: the brief's, unless another item had that name first. */
  branch: z.string(),
  /** The last lease that could write in the worktree. 0 if there was none since it was reset. */
  lease: z.int().default(0),
  /** What was published when that lease began. */
  published: z.string().nullable().default(null),
  /** The `setup` command that last passed. Null again once the worktree is moved to other commits. */
  setup: z.string().nullable().default(null),
  /** The repository's hook, as of the last job here. */
  beforeRemoval: z.object({ command: z.string(), timeoutMs: z.number() }).nullable().default(null),
  /** The files that `setup` left, each with the time it was written. */
  leftovers: z.array(z.tuple([z.string(), z.number()])).default([]),
  /** Every local file that was ever copied in. */
  private: z.object({ paths: z.array(z.string()), blobs: z.array(z.string()) }).default({ paths: [], blobs: [] }),
  /** What to go back to, while something runs whose edits are not wanted. On disk, so that it outlives a crash. */
  undo: snapshotSchema.nullable().default(null),
  /** The newest work that the controller is known to have. */
  accepted: snapshotSchema.nullable().default(null),
  conversation: conversationSchema.extend({ agent: z.string(), lease: z.int() }).nullable().default(null),
});
export type ItemState = z.infer<typeof stateSchema>;

/** What the worker remembers about an item. Whoever holds the item's turn may change it. */
export class Item {
  readonly id: number;
  readonly worktreePath: string;
  readonly folder: string;
  #state: ItemState;

  /** Nothing is stored before the first `update`. */
  constructor(itemsDir: string, id: number, state: z.input<typeof stateSchema>) {
    this.id = id;
    this.folder = join(itemsDir, String(id));
    this.worktreePath = join(this.folder, itemCheckoutName(id));
    this.#state = stateSchema.parse(state);
  }

  static async load(itemsDir: string, id: number): Promise<Item | null> {
    const state = await readState(join(itemsDir, String(id), 'item.json'), stateSchema);
    return state && new Item(itemsDir, id, state);
  }

  /** For a folder with no state: a crash left it before any agent had worked there. */
  static removeFolder(itemsDir: string, id: number): Promise<void> {
    return rm(join(itemsDir, String(id)), { recursive: true, force: true });
  }

  get state(): Readonly<ItemState> {
    return this.#state;
  }

  update(change: Partial<ItemState>): Promise<void> {
    this.#state = { ...this.#state, ...change };
    return writeState(join(this.folder, 'item.json'), this.#state);
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}

export function itemCheckoutName(id: number): string {
  return `item-${id}`;
}
