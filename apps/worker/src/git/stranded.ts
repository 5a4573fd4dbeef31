import { formatBytes, LIMITS } from '@nightcrew/protocol';
import { submoduleWork } from '../clone/submodule-work.ts';
import { blobSizes, stagedSince } from './changes.ts';
import type { Edits } from './edits.ts';
import { statIn } from './files.ts';
import type { Worktree } from './worktree.ts';

/** Work that no commit can carry, so that it exists only in this worktree. */
export interface Stranded {
  path: string;
  /** Completes a sentence that starts with the path, and says what to do. */
  why: string;
}

const IN_SUBMODULE = {
  edited: 'was changed inside a submodule, which is another repository. Undo that.',
  committed: 'is a submodule with commits that its own repository does not have. Go back to one that it has.',
  moved: 'is a submodule that was moved to another commit. Stage it with `git add`, or move it back.',
};

/** Only between programs. */
export async function strandedWork(worktree: Worktree, edits: Edits): Promise<Stranded[]> {
  const { git, item, leftovers } = worktree;
  const staged = await stagedSince(git, item.state.published ?? 'HEAD');
  const sizes = await blobSizes(git, staged);
  const replaced = new Set(edits.files.map(({ path }) => path));
  const committed = staged.filter(
    ({ path, blob }) => (sizes.get(blob) ?? 0) > LIMITS.publishedFileBytes && !replaced.has(path),
  );
  const oversized = new Set([...edits.oversized, ...committed].map(({ path }) => path));
  const limit = formatBytes(LIMITS.publishedFileBytes);
  const stranded = [
    ...[...oversized].map((path) => ({
      path,
      why: `is ${formatBytes(statIn(worktree, path)?.size ?? 0)}, and a file may have ${limit}. Delete it, or have git ignore it.`,
    })),
    ...edits.clones.map(({ path }) => ({
      path,
      why: 'is a checkout of its own. Delete it; or delete only its .git, if its files belong in this repository.',
    })),
  ];
  for (const { path, kind } of await submoduleWork(worktree, edits.submodules))
    if (kind !== 'edited' || !(await leftovers.has(path))) stranded.push({ path, why: IN_SUBMODULE[kind] });
  return stranded;
}
