import { existsSync } from 'node:fs';
import type { Worktree } from '../git/worktree.ts';
import { inspect } from './inspect.ts';

/** Prints the tip and the name of each stash, and of each branch with a change that neither HEAD nor the arguments hold. */
const LIST = `
own=$1; shift
git for-each-ref --no-merged=HEAD --format='%(objectname) %(refname)' refs/heads | while read -r tip ref; do
  [ "$ref" != "$own" ] || continue
  new=$(git rev-list -1 --cherry-pick --right-only --no-merges "HEAD...$tip" --ignore-missing --not --remotes "$@")
  [ -z "$new" ] || printf '%s %s\\n' "$tip" "\${ref#refs/heads/}"
done
[ ! -e "$GIT_DIR/logs/refs/stash" ] || git log --walk-reflogs --no-show-signature --format='%H %gd' refs/stash --`;

export interface SideWork {
  commit: string;
  /** A branch, or `stash@{N}`. */
  name: string;
}

/** The work that a job has put aside in its clone. Only between programs. */
export async function sideWork(worktree: Worktree): Promise<SideWork[]> {
  const { cloneDir, branchRef, item } = worktree;
  if (!existsSync(cloneDir)) return [];
  const { stdout } = await (await inspect(worktree, cloneDir))(LIST, [branchRef, ...item.state.rewritten]);
  return [...String(stdout).matchAll(/^(\w+) (.+)$/gm)].map(([, commit = '', name = '']) => ({ commit, name }));
}
