import type { Base, Brief, RepoConfig } from '@nightcrew/protocol';
import type { Repo } from '../store/repos.ts';
import type { SyncDeps } from '../sync/deps.ts';

/** How a repository is checked out and its commands are run: the same for a job, a spare checkout and a rehearsal. */
export function jobSettings(
  { account, config: { jobs } }: Pick<SyncDeps, 'account' | 'config'>,
  { id, name, row, config }: Repo,
): Omit<Base, 'baseBranch' | 'commit'> {
  // The private address under which GitHub credits commits to the token's account.
  const email = `${account.id}+${account.login}@users.noreply.${new URL(row.web_url).hostname}`;
  return {
    repo: { id, name, cloneUrl: row.clone_url },
    setup: config.setup ?? null,
    check: config.check ?? null,
    env: config.env,
    sandboxWritable: config.sandboxWritable,
    beforeRemoval: removalHookOf(config),
    author: config.commitAuthor ?? { name: account.name, email },
    timeoutMs: jobs.timeoutMinutes * 60_000,
  };
}

function removalHookOf({ hooks }: RepoConfig): Brief['beforeRemoval'] {
  const command = hooks.beforeWorktreeRemoved;
  return command ? { command, timeoutMs: hooks.timeoutSeconds * 1000 } : null;
}
