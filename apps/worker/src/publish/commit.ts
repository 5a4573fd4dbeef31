import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { writeGuarded } from '@nightcrew/host';
import type { Failure } from '@nightcrew/protocol';
import { GITLINK_MODE, stagedSince } from '../git/changes.ts';
import { joinNul } from '../git/checkout.ts';
import { statIn } from '../git/files.ts';
import type { Worktree } from '../git/worktree.ts';
import type { Runner } from '../runner.ts';

/** The files are staged once more, since only the clone knows its filters, such as one that encrypts. */
const COMMIT = `
git update-index -z --stdin < "$NIGHTCREW_FILES" || exit
[ ! -e .git/MERGE_HEAD ] && git diff --cached --quiet --ignore-submodules=dirty && exit
exec git -c commit.gpgSign=false commit --quiet --cleanup=whitespace $NIGHTCREW_SIGN_OFF --file="$NIGHTCREW_MESSAGE"`;

/** Commits the index as the agent would have: in its clone and its sandbox, through the repository's hooks. */
export async function commitInClone(
  worktree: Worktree,
  runner: Runner,
  message: string,
  signOff = false,
): Promise<Failure | null> {
  const { scratchDir } = runner;
  const env = {
    NIGHTCREW_MESSAGE: join(scratchDir, 'message'),
    NIGHTCREW_FILES: join(scratchDir, 'files'),
    NIGHTCREW_SIGN_OFF: signOff ? '--signoff' : '',
  };
  const files = await filesToRestage(worktree);
  await writeGuarded(scratchDir, env.NIGHTCREW_MESSAGE, `${message.replaceAll('\0', '').trim()}\n`);
  await writeGuarded(scratchDir, env.NIGHTCREW_FILES, joinNul(files));
  const began = (await lstat(env.NIGHTCREW_FILES)).mtimeMs;
  const subject = "The repository's hooks refused the commit of what was left uncommitted: `git commit`";
  const failure = await runner.run({ kind: 'check', subject, command: COMMIT, env });
  if (!failure) await settle(worktree, began);
  return failure;
}

/** Those whose staged version is the one on disk. `setup` may have written over some since they were staged. */
async function filesToRestage(worktree: Worktree): Promise<string[]> {
  const { leftovers } = worktree;
  const files: string[] = [];
  for (const { path, blob, mode } of await stagedSince(worktree.git, 'HEAD')) {
    if (!blob || mode === GITLINK_MODE || worktree.private.paths.includes(path) || !statIn(worktree, path)) continue;
    if (!(await leftovers.covers(path, blob))) files.push(path);
  }
  return files;
}

/** What a hook wrote and did not commit is not the agent's work, and `check` must see the files of the commit. */
async function settle(worktree: Worktree, began: number): Promise<void> {
  const { files } = await worktree.edits();
  if (files.length === 0) return;
  const rewritten = files.filter(({ path, untracked }) => !untracked && (statIn(worktree, path)?.mtimeMs ?? 0) > began);
  await worktree.git(['checkout-index', '--force', '-z', '--stdin'], joinNul(rewritten.map(({ path }) => path)));
  await worktree.addLeftovers();
}
