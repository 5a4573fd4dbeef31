import { LIMITS } from '@nightcrew/protocol';
import { z } from 'zod';
import type { Edit, FileDiff } from './changes.ts';
import type { Checkout } from './checkout.ts';
import { blobIn, statIn } from './files.ts';

/**
 * A file as `setup`, `check` or a hook left it: its path and time. For one that git would commit, also its blob and the
 * blob that the index had.
 */
export const leftoverSchema = z.tuple([z.string(), z.number()], z.string());
export type Leftover = z.infer<typeof leftoverSchema>;

/** Tells what the repository's own programs left in a checkout from what the agent did there. */
export class Leftovers {
  readonly #checkout: Checkout;
  readonly #byPath: Map<string, Leftover>;

  constructor(checkout: Checkout, list: Leftover[]) {
    this.#checkout = checkout;
    this.#byPath = new Map(list.map((leftover) => [leftover[0], leftover]));
  }

  /** Whether the file is still as it was left. Writing the same bytes again is no change. */
  async has(path: string): Promise<boolean> {
    const [, time, blob] = this.#byPath.get(path) ?? [];
    if (time === undefined) return false;
    if (path.endsWith('/') || time === timeOf(this.#checkout, path)) return true;
    return blob !== undefined && blob === (await blobIn(this.#checkout, path));
  }

  async explains({ path, indexed, unmerged }: Edit): Promise<boolean> {
    return !unmerged && (this.#byPath.get(path)?.[3] ?? indexed) === indexed && this.has(path);
  }

  /** Whether the file was written over the version that the index has. */
  async covers(path: string, indexed: string): Promise<boolean> {
    return this.#byPath.get(path)?.[3] === indexed && this.has(path);
  }

  /** Whether committing a leftover is all that this change does. */
  commits({ path, oldBlob, blob }: FileDiff): boolean {
    const leftover = this.#byPath.get(path);
    return leftover?.[2] === blob && leftover[3] === oldBlob;
  }

  async intact(): Promise<Leftover[]> {
    const kept: Leftover[] = [];
    for (const leftover of this.#byPath.values()) if (await this.has(leftover[0])) kept.push(leftover);
    return kept;
  }

  /** The list with these added. `others` are files that git would not commit. */
  async with(edits: Edit[], others: string[]): Promise<Leftover[]> {
    const checkout = this.#checkout;
    const all = new Map((await this.intact()).map((leftover) => [leftover[0], leftover]));
    for (const path of others) if (!all.has(path)) all.set(path, [path, timeOf(checkout, path)]);
    for (const { path, indexed } of edits) {
      const fits = (statIn(checkout, path)?.size ?? 0) <= LIMITS.publishedFileBytes;
      all.set(path, [path, timeOf(checkout, path), ...(fits ? [await blobIn(checkout, path), indexed] : [])]);
    }
    return [...all.values()];
  }
}

function timeOf(checkout: Checkout, path: string): number {
  return statIn(checkout, path)?.mtimeMs ?? 0;
}
