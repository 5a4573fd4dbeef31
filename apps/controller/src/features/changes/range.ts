import { tryGit } from '@nightcrew/host';
import { type Change, type ChangeCommit, UserError } from '@nightcrew/protocol';
import { mergeBase } from '../../git/diff.ts';
import type { Mirror } from '../../git/mirror.ts';

// Which two trees to compare, so that what came from the base branch is never shown as part of the change.

type Range = Pick<Change, 'scope' | 'from' | 'to' | 'notes'>;

export const MOST_COMMITS = 250;

/** The base as it was before `head` was merged into it, if it has been. Against today's, such a change is empty. */
export async function baseBefore(mirror: Mirror, base: string, head: string): Promise<string> {
  const merges = await mirror.run(['rev-list', '--first-parent', '--ancestry-path', '--parents', `${head}..${base}`]);
  return merges.split('\n').at(-1)?.split(' ')[1] ?? base;
}

/** The newest commits of a change, oldest first. One more than `MOST_COMMITS` means that there are others. */
export async function commitsOf(mirror: Mirror, base: string, head: string): Promise<ChangeCommit[]> {
  const format = ['-z', '--no-show-signature', '--format=%H%n%aI%n%an%n%<(200,trunc)%s'];
  const log = await mirror.run(['log', ...format, '--topo-order', `-${MOST_COMMITS + 1}`, `${base}..${head}`]);
  const entries = log.split('\0').filter(Boolean).reverse();
  return entries.map((entry) => {
    const [id = '', at = '', author = '', subject = ''] = entry.split('\n');
    return { id, at, author, subject: subject.trimEnd() };
  });
}

export async function wholeRange(mirror: Mirror, base: string, head: string): Promise<Range> {
  const from = await mergeBase(mirror, base, head);
  if (!from) throw new UserError(`${head.slice(0, 7)} is gone, or has no history in common with the base branch.`);
  return { scope: 'all', from, to: head, notes: [] };
}

/** What is new since an earlier commit of the change, which may have been rebased or replaced. */
export async function rangeSince(mirror: Mirror, base: string, head: string, since: string): Promise<Range> {
  const whole = await wholeRange(mirror, base, head);
  const instead = (why: string): Range => ({ ...whole, notes: [`This is the whole change, since ${why}.`] });
  const baseThen = await mergeBase(mirror, base, since);
  if (!baseThen) return instead(`the controller does not have ${since.slice(0, 7)}`);
  if (baseThen === whole.from) return { ...whole, scope: 'since', from: since };
  if (!(await mirror.contains(whole.from, baseThen))) return instead('it has been moved to an older base');
  const merged = await remerge(mirror, since, whole.from);
  return merged ? { ...whole, scope: 'since', ...merged } : instead("leaving out the base's changes needs git 2.38");
}

/** One commit. Of a merge, that is what git would not have done unaided. */
export async function rangeOf(mirror: Mirror, commit: string): Promise<Range> {
  const [, first, second] = (await mirror.run(['rev-list', '--parents', '-1', commit])).split(' ');
  const merged = first && second ? await remerge(mirror, first, second) : null;
  const from = first ?? (await mirror.run(['mktree']));
  return { scope: 'commit', from, to: commit, notes: [], ...merged };
}

/** The tree that git makes of a merge, conflict markers and all. Git before 2.38 cannot say. */
async function remerge(mirror: Mirror, ours: string, theirs: string): Promise<Pick<Range, 'from' | 'notes'> | null> {
  const { ok, stdout } = await tryGit(mirror.dir, ['merge-tree', '--write-tree', ours, theirs]);
  const from = /^[0-9a-f]{40,}/.exec(stdout)?.[0];
  const conflicts = ok ? '' : ' Where it conflicted, the removed markers show how that was resolved.';
  return from ? { from, notes: [`What was merged in from elsewhere is left out.${conflicts}`] } : null;
}
