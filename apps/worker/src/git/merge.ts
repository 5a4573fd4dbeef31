import { lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError } from '@nightcrew/host';
import { type Edit, ownChanges, unstagedEdits } from './changes.ts';
import { cleanAt, isClean, parentsOf, type Snapshot, treeOf } from './snapshot.ts';
import type { Worktree } from './worktree.ts';

/** Makes one commit of a snapshot's uncommitted part, concluding its merge. No ref is moved. */
async function commitSnapshot(worktree: Worktree, snapshot: Snapshot, message: string): Promise<string> {
  return isClean(snapshot) ? snapshot.head : worktree.commitTree(treeOf(snapshot), parentsOf(snapshot), message);
}

/**
 * Merges in those of `commits` that the work lacks, stopping at the first conflict, and gives the new snapshot.
 * Uncommitted work is committed first, with `message`: mixed with a conflict it could not be told apart again.
 */
export async function mergeCommits(
  worktree: Worktree,
  from: Snapshot,
  commits: string[],
  message: string,
): Promise<Snapshot> {
  let now = from;
  for (const commit of new Set(commits)) {
    if (now.merging) break;
    if (await worktree.contains(now.head, commit)) continue;
    await worktree.item.update({ setup: null });
    const head = await commitSnapshot(worktree, now, message);
    await clearTheWay(worktree, head, commit);
    const { ok, stderr } = await worktree.merge(['--quiet', '--no-edit', commit]);
    if (!ok && !(await worktree.merging())) throw new GitError(`git merge failed: ${stderr}`);
    await worktree.localFiles.copyIn();
    now = ok ? cleanAt(await worktree.git(['rev-parse', 'HEAD'])) : await worktree.snapshot();
  }
  return now;
}

// Git merges over no edited or untracked file. With the work in `head`, any such is a local file or came from `setup`.
async function clearTheWay(worktree: Worktree, head: string, incoming: string): Promise<void> {
  await worktree.git(['reset', '--quiet', '--hard', head]);
  const changed = new Set((await ownChanges(worktree.lookUp, incoming, [head])).map(({ path }) => path));
  const inTheWay = (await unstagedEdits(worktree.git)).filter(({ path }) => changed.has(path));
  for (const { path } of inTheWay) await rm(join(worktree.path, path), { force: true });
}

const MARKER = '^(<{7}|>{7}) ';

/** The files with a conflict that nobody has resolved. `known` commits may hold marker-like lines of their own. */
export async function unresolvedFiles(
  worktree: Worktree,
  snapshot: Snapshot,
  known: string[],
  edits?: Edit[],
): Promise<string[]> {
  const unmerged = (edits ?? (await unstagedEdits(worktree.git)))
    .filter((edit) => edit.unmerged)
    .map(({ path }) => path);
  const { head, merging } = snapshot;
  const merged =
    merging ?? (!known.includes(head) && (await worktree.git(['rev-list', '-1', '--merges', head, '--not', ...known])));
  if (!merged && unmerged.length === 0) return [];
  const changed = new Set((await ownChanges(worktree.lookUp, treeOf(snapshot), known)).map(({ path }) => path));
  const [now, ...earlier] = await Promise.all([treeOf(snapshot), ...known].map((tree) => markers(worktree, tree)));
  const marked = [...(now ?? [])]
    .filter(([path, count]) => changed.has(path) && earlier.every((counts) => count > (counts.get(path) ?? 0)))
    .map(([path]) => path);
  return [...new Set([...marked, ...(await untouched(worktree, unmerged))])];
}

async function markers(worktree: Worktree, tree: string): Promise<Map<string, number>> {
  const { exitCode, stdout, stderr } = await worktree.tryGit(['grep', '-zIcE', '--no-color', MARKER, tree]);
  if (exitCode !== 0 && exitCode !== 1) throw new GitError(`git grep failed: ${stderr}`);
  return new Map([...stdout.matchAll(/[^:]+:([^\0]+)\0(\d+)/g)].map(([, path = '', count]) => [path, Number(count)]));
}

// A binary or deleted file has no markers, and an agent may be unable to stage. Writing the file counts.
async function untouched(worktree: Worktree, paths: string[]): Promise<string[]> {
  const writtenAt = async (path: string): Promise<number> => (await lstat(path).catch(() => null))?.mtimeMs ?? NaN;
  const mergedAt = await writtenAt(join(worktree.gitDir, 'MERGE_HEAD'));
  const times = await Promise.all(paths.map((path) => writtenAt(join(worktree.path, path))));
  return paths.filter((_path, index) => (times[index] ?? NaN) <= mergedAt);
}
