import { UserError } from '@nightcrew/protocol';
import { readableDiff } from '../git/compare.ts';
import type { Repo } from '../store/repos.ts';
import type { Item } from '../workflow/item.ts';
import { MAX_DIFF_CHARS } from '../workflow/messages.ts';

export interface Tips {
  baseBranch: string;
  base: string;
  /** Null while the item's branch is not on GitHub. */
  branch: string | null;
}

/** Says where an item's branch and its base are on GitHub now. A new checkout needs `all` branches and tags fetched. */
export async function fetchTips(repo: Repo, item: Item, scope: 'all' | 'item' = 'item'): Promise<Tips> {
  const { mirror } = repo;
  const pull = item.pull?.open ? item.pull : null;
  const baseBranch = pull?.baseBranch ?? repo.baseBranch;
  await mirror.update(scope === 'all' ? undefined : [baseBranch, item.branch]);
  const [base, ours] = await Promise.all([mirror.branchTip(baseBranch), mirror.branchTip(item.branch)]);
  // A fork's branch may have the same name as one of ours, such as main.
  const branch = pull?.fork ? await mirror.fetchPull(pull.number) : ours;
  if (base) return { baseBranch, base, branch };
  throw noBaseBranch(repo, baseBranch);
}

export function noBaseBranch({ name }: Repo, baseBranch: string): UserError {
  return new UserError(`${name} has no branch "${baseBranch}" to start from. Create it, or set baseBranch.`);
}

/** The changes that `head` makes to CI workflows, beyond what is on GitHub already. Empty when there are none. */
export async function workflowChanges({ mirror, forge }: Repo, { base, branch }: Tips, head: string): Promise<string> {
  const changedSince = async (range: string[]): Promise<string[]> =>
    (await mirror.run(['diff', '--name-only', '--no-renames', '-z', ...range, '--', ...forge.ciPaths]))
      .split('\0')
      .filter(Boolean);
  const ours = await changedSince([`${base}...${head}`]);
  const unpublished = ours.length > 0 && branch ? await changedSince([branch, head]) : ours;
  const paths = ours.filter((path) => unpublished.includes(path));
  if (paths.length === 0) return '';
  return readableDiff(mirror, `${base}...${head}`, {
    flags: ['--text', '--no-renames'],
    paths,
    maxChars: MAX_DIFF_CHARS,
  });
}
