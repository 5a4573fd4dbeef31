import { unsuited } from '@nightcrew/controller';
import type { Config, RepoConfig } from '@nightcrew/protocol';

/** Why this machine's own worker is never given a repository's jobs, and so need not rehearse it. */
export function whyNotHere({ worker }: Config, repo: RepoConfig): string | null {
  const reason = unsuited({ repos: worker.repos ?? null, tags: worker.tags }, repo);
  return reason && `this machine gets none of its jobs, as it ${reason}`;
}
