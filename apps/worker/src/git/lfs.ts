import { join } from 'node:path';
import { readGuarded } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import { attributesOf, type FileDiff } from './changes.ts';
import type { Checkout } from './checkout.ts';

export const LFS_NOTICE =
  'This repository uses Git LFS. Its LFS files are checked out as pointers, and new contents for them cannot be ' +
  'published. If the work needs them, the worker needs git-lfs and access of its own, and `setup` must pull them.';

export async function usesLfs({ path }: Checkout): Promise<boolean> {
  return (await readGuarded(path, join(path, '.gitattributes'), LIMITS.fileBytes))?.includes('filter=lfs') ?? false;
}

/** Nothing uploads LFS objects, so new contents would be published as a broken pointer, or in place of a pointer. */
export async function changedLfsFiles({ git }: Checkout, changes: FileDiff[]): Promise<string[]> {
  const moved = new Set(changes.map(({ oldBlob }) => oldBlob));
  const written = changes.filter(({ blob }) => blob && !moved.has(blob)).map(({ path }) => path);
  return [...(await attributesOf(git, written))].filter(([, { filter }]) => filter === 'lfs').map(([path]) => path);
}
