import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { conversationSchema, removeTree } from '@nightcrew/agents';
import { z } from 'zod';
import { leftoverSchema } from './git/leftovers.ts';
import { snapshotSchema } from './git/snapshot.ts';
import { readState, writeState } from './state-file.ts';

const stateSchema = z.object({
  /** `owner/repo#N`. */
  name: z.string(),
  repoId: z.int(),
  number: z.int(),
  /**
   * The worktree's name under `checkouts`, if it began as a spare. It stays where it was set up, since virtual
   * environments and build caches record their paths. Otherwise the worktree is in the item's folder.
   */
  checkout: z
    .string()
    .regex(/^[\w-]+$/)
    .optional(),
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
  leftovers: z.array(leftoverSchema).default([]),
  /** The keys of the doubts that the agent and a person have been told of. */
  mentioned: z.array(z.string()).default([]),
  /** The agent's commits that the worker has replaced with its own. */
  rewritten: z.array(z.string()).default([]),
  /** The local files, and the contents of every secret one that was ever copied in. */
  private: z.object({ paths: z.array(z.string()), blobs: z.array(z.string()) }).default({ paths: [], blobs: [] }),
  /** The private files that a person made during a take-over. They are that person's, so they are never removed. */
  personal: z.array(z.string()).default([]),
  /** What to go back to, while something runs whose edits are not wanted. On disk, so that it outlives a crash. */
  undo: snapshotSchema.nullable().default(null),
  /** The newest work that the controller is known to have. */
  accepted: snapshotSchema.nullable().default(null),
  conversation: conversationSchema.extend({ agent: z.string(), lease: z.int() }).nullable().default(null),
});
export type ItemState = z.infer<typeof stateSchema>;
export type NewItemState = z.input<typeof stateSchema>;

const STATE_FILE = 'item.json';

/** What the worker remembers about an item. Whoever holds the item's turn may change it. */
export class Item {
  readonly id: number;
  readonly worktreePath: string;
  readonly folder: string;
  #state: ItemState;

  /** Nothing is stored before the first `update`. */
  constructor(itemsDir: string, id: number, state: NewItemState) {
    this.id = id;
    this.folder = join(itemsDir, String(id));
    this.worktreePath = state.checkout
      ? join(itemsDir, '..', 'checkouts', state.checkout)
      : join(this.folder, itemCheckoutName(id));
    this.#state = stateSchema.parse(state);
  }

  static async load(itemsDir: string, id: number): Promise<Item | null> {
    const state = await readState(join(itemsDir, String(id), STATE_FILE), stateSchema);
    return state && new Item(itemsDir, id, state);
  }

  /** For a folder with no state: a crash left it before any agent had worked there. */
  static removeFolder(itemsDir: string, id: number): Promise<void> {
    return removeTree(join(itemsDir, String(id)));
  }

  get state(): Readonly<ItemState> {
    return this.#state;
  }

  update(change: Partial<ItemState>): Promise<void> {
    this.#state = { ...this.#state, ...change };
    return writeState(join(this.folder, STATE_FILE), this.#state);
  }

  /** Makes this state, and so a spare's worktree, another item's. That is one rename, so it never has two owners or none. */
  async becomes(itemsDir: string, id: number, change: Partial<ItemState>): Promise<Item> {
    await this.update(change);
    const heir = new Item(itemsDir, id, this.#state);
    await mkdir(heir.folder, { recursive: true });
    await rename(join(this.folder, STATE_FILE), join(heir.folder, STATE_FILE));
    await removeTree(this.folder);
    return heir;
  }

  async remove(): Promise<void> {
    await removeTree(this.worktreePath);
    await removeTree(this.folder);
  }
}

/** Also names the refs that are fetched for the item, whatever its worktree is called. */
export function itemCheckoutName(id: number): string {
  return `item-${id}`;
}
