import { type Brief, commitSchema } from '@nightcrew/protocol';
import { z } from 'zod';
import type { Checkout } from './checkout.ts';
import { scrubHistory, scrubTree } from './scrub.ts';
import type { WorkCheckout } from './work-checkout.ts';

/** All the work in a worktree. */
export const snapshotSchema = z.object({
  head: commitSchema,
  /** The other side of a merge in progress. */
  merging: commitSchema.nullable(),
  /** The files with their uncommitted edits. Null when they are as in `head`. */
  tree: commitSchema.nullable(),
});
export type Snapshot = z.infer<typeof snapshotSchema>;

export function cleanAt(head: string): Snapshot {
  return { head, merging: null, tree: null };
}

export function isClean({ merging, tree }: Snapshot): boolean {
  return !merging && !tree;
}

export function parentsOf({ head, merging }: Pick<Snapshot, 'head' | 'merging'>): string[] {
  return merging ? [head, merging] : [head];
}

export function treeOf({ head, tree }: Snapshot): string {
  return tree ?? `${head}^{tree}`;
}

/** The commits of a brief whose history needs no scrubbing, since the controller already has it. */
export function knownCommits({ base, published, start, merge, checkpoint }: Brief['commits']): string[] {
  return [base, published, start, ...merge, ...(checkpoint ? [checkpoint] : [])];
}

export async function holdsUnpublished(checkout: Checkout, snapshot: Snapshot, published: string): Promise<boolean> {
  return !isClean(snapshot) || !(await checkout.contains(published, snapshot.head));
}

/** The work as it may leave the worker. `known` commits have left it already. */
export async function scrubSnapshot(
  worktree: WorkCheckout,
  snapshot: Snapshot,
  known: string[],
): Promise<{ parents: string[]; tree: string }> {
  const [tips, tree] = [parentsOf(snapshot), treeOf(snapshot)];
  const parents = await Promise.all(tips.map((tip) => scrubHistory(worktree, tip, tree, known)));
  // A snapshot's files are scrubbed as it is taken, but only of what its commits did not have.
  const same = parents.every((parent, index) => parent === tips[index]);
  return { parents, tree: same ? tree : await scrubTree(worktree, tree, parents) };
}

/** A checkpoint is one commit on top of the work: its tree is the files, its parents are HEAD and MERGE_HEAD. */
export async function packSnapshot(worktree: WorkCheckout, snapshot: Snapshot, known: string[]): Promise<string> {
  const { parents, tree } = await scrubSnapshot(worktree, snapshot, known);
  return worktree.commitTree(tree, parents, 'Nightcrew checkpoint');
}

export async function unpackSnapshot(checkout: Checkout, checkpoint: string): Promise<Snapshot> {
  const names = [`${checkpoint}^{tree}`, `${checkpoint}^1^{tree}`, `${checkpoint}^@`];
  const [tree = '', headTree, head = '', merging = null] = (await checkout.git(['rev-parse', ...names])).split('\n');
  return { head, merging, tree: tree === headTree ? null : tree };
}
