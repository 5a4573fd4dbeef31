import type { Pull } from '@nightcrew/forge';
import QuickLRU from 'quick-lru';
import { changedPaths } from '../git/compare.ts';
import type { Repo } from '../store/repos.ts';
import type { Item } from '../workflow/item.ts';
import { fetchTips } from './branch.ts';

/** `recent` may use what we already know, to decide whether to try. Only `fresh` facts are ever merged on. */
export type Freshness = 'recent' | 'fresh';

/** What git says about a pull request's head. */
export interface GitView {
  base: string;
  paths: string[];
  upToDate: boolean;
}

/** A pull request is looked at every few seconds while its checks run, and need not be fetched each time. */
const recentViews = new QuickLRU<string, GitView>({ maxSize: 200, maxAge: 30_000 });

/** Null while GitHub's API and its git disagree about the head. */
export async function gitViewOf(
  repo: Repo,
  item: Item,
  { head, baseBranch }: Pull,
  freshness: Freshness,
): Promise<GitView | null> {
  const { mirror } = repo;
  const key = `${mirror.dir} ${head} ${baseBranch}`;
  const recent = freshness === 'recent' && head === item.head?.sha && recentViews.get(key);
  if (recent) return recent;
  // Against the base that it has now, which a person may just have changed.
  const { base, branch } = await fetchTips(repo, { ...item, pull: item.pull && { ...item.pull, baseBranch } });
  if (branch !== head) return null;
  const view = { base, paths: await changedPaths(mirror, base, head), upToDate: await mirror.contains(head, base) };
  recentViews.set(key, view);
  return view;
}
