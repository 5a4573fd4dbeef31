import type { Brief, Failure } from '@nightcrew/protocol';
import type { Snapshot } from './git/snapshot.ts';
import { hasSubmodules, updateSubmodules } from './git/submodules.ts';
import type { Worktree } from './git/worktree.ts';
import type { Runner } from './runner.ts';

/**
 * Makes a worktree, whose work stands `at` a snapshot, ready to work in: its submodules, then `setup` unless that has
 * passed on these commits already. Null means that all is well.
 */
export async function setUp(
  worktree: Worktree,
  runner: Runner,
  { repo, trusted, setup }: Pick<Brief, 'repo' | 'trusted' | 'setup'>,
  at: Snapshot,
): Promise<Failure | null> {
  // A fork could name any repository that this machine can read.
  if (trusted && hasSubmodules(worktree))
    await updateSubmodules(worktree, repo.cloneUrl, { env: runner.workerEnv, signal: runner.supervision.signal });
  if (!setup || setup === worktree.item.state.setup) return null;
  const failure = await worktree.recordLeftovers(at, () => runner.runCommand('setup', setup));
  if (!failure) await worktree.item.update({ setup });
  return failure;
}
