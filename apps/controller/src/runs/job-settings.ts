import type { Base, Brief, RepoConfig } from '@nightcrew/protocol';
import type { Repo } from '../store/repos.ts';
import type { Store } from '../store/store.ts';

/** How a repository is checked out and its commands are run: the same for a job, a spare checkout and a rehearsal. */
export function jobSettings(
  { config: { jobs } }: Pick<Store, 'config'>,
  { id, name, row, config, client: { forge, account } }: Repo,
): Omit<Base, 'baseBranch' | 'commit'> {
  return {
    repo: { id, name, cloneUrl: row.clone_url },
    setup: config.setup ?? null,
    check: config.check ?? null,
    env: config.env,
    sandboxWritable: config.sandboxWritable,
    beforeRemoval: removalHookOf(config),
    author: config.commitAuthor ?? { name: account.name, email: forge.noreplyAddress(account, row.web_url) },
    timeoutMs: jobs.timeoutMinutes * 60_000,
  };
}

function removalHookOf({ hooks }: RepoConfig): Brief['beforeRemoval'] {
  const command = hooks.beforeWorktreeRemoved;
  return command ? { command, timeoutMs: hooks.timeoutSeconds * 1000 } : null;
}
