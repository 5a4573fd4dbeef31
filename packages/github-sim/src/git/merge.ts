import { randomUUID } from 'node:crypto';
import type { Repo, User } from '../model/state.ts';
import { askGit, bareGit, isAncestor } from './bare.ts';

export type MergeMethod = 'merge' | 'squash' | 'rebase';

// `git merge-tree --write-tree` would need no checkout, but it needs git 2.38.
async function inCheckout<T>(repo: Repo, sha: string, work: (checkout: { dir: string }) => Promise<T>): Promise<T> {
  const dir = `${repo.dir}-${randomUUID()}`;
  await bareGit(repo, ['worktree', 'add', '--detach', dir, sha]);
  try {
    return await work({ dir });
  } finally {
    await bareGit(repo, ['worktree', 'remove', '--force', dir]);
  }
}

/** The tree that merging `theirs` into `ours` gives, or undefined on a conflict. */
export async function mergedTree(repo: Repo, ours: string, theirs: string): Promise<string | undefined> {
  if (await isAncestor(repo, ours, theirs)) return `${theirs}^{tree}`;
  return inCheckout(repo, ours, async (checkout) => {
    const merged = await askGit(checkout, ['merge', '--no-commit', '--no-ff', theirs]);
    return merged === undefined ? undefined : bareGit(checkout, ['write-tree']);
  });
}

/** Replays `head` on `base` as new commits and returns the last, or undefined on a conflict. */
export function rebase(repo: Repo, base: string, head: string): Promise<string | undefined> {
  return inCheckout(repo, head, async (checkout) => {
    const rebased = await askGit(checkout, ['rebase', '--force-rebase', base]);
    return rebased === undefined ? undefined : bareGit(checkout, ['rev-parse', 'HEAD']);
  });
}

/** A commit that GitHub makes, and so signs. */
export async function commitTree(
  repo: Repo,
  { tree, parents, message, author }: { tree: string; parents: string[]; message: string; author: User },
): Promise<string> {
  const sha = await bareGit(repo, ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], {
    input: `${message.trim()}\n`,
    env: { GIT_AUTHOR_NAME: author.login, GIT_AUTHOR_EMAIL: `${author.login}@users.noreply.github.com` },
  });
  repo.verified.add(sha);
  return sha;
}
