import type { Account, RepoForge } from '@nightcrew/forge';
import type { Repo } from '../../store/repos.ts';
import type { BoardDeps } from './deps.ts';
import { findEntry, findRepo } from './lookup.ts';

/** The issue, pull request or repository that the page reads or edits. */
export interface Target {
  api: RepoForge;
  account: Account;
  /** Null unless agents work on the repository. */
  repo: Repo | null;
  /** 0 when only a repository was named. */
  number: number;
}

/** Finds `owner/repo#N` or `owner/repo`. The token can reach much more than the sources, and the page must not. */
export function findTarget(ctx: BoardDeps, key: string): Target {
  const [name = '', digits] = key.split('#');
  const number = Number(digits ?? 0);
  const repo = ctx.repos.named(name);
  if (repo?.watched) return { api: repo.forge, account: repo.client.account, repo, number };
  const { api, mode } = findRepo(ctx, name);
  // Of a repository that is here only through a Project, only the Project's entries are allowed: this throws for others.
  if (mode === 'project') findEntry(ctx, key);
  return { api, account: ctx.account, repo: null, number };
}
