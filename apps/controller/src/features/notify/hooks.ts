import { baseEnvironment, runHook } from '@nightcrew/agents';
import type { Brief, Notice, RepoConfig } from '@nightcrew/protocol';
import type { Context } from '../../store/store.ts';
import type { Repo } from '../../store/repos.ts';

export async function runPullHook(
  { dir }: Context,
  repo: Repo,
  { id, item }: Notice,
  signal: AbortSignal,
): Promise<void> {
  const { afterPullOpened: command, timeoutSeconds } = repo.config.hooks;
  if (!command || !item) return;
  const env = {
    ...baseEnvironment(process.env, []),
    NIGHTCREW_DELIVERY: id,
    NIGHTCREW_ITEM: item.name,
    NIGHTCREW_REPO: item.repo,
    NIGHTCREW_BRANCH: item.branch,
    NIGHTCREW_TITLE: item.title,
    NIGHTCREW_PULL: String(item.pull),
    NIGHTCREW_PULL_URL: `${repo.row.web_url}/pull/${item.pull}`,
  };
  await runHook({ command, timeoutMs: timeoutSeconds * 1000, cwd: dir, env, signal });
}

export function removalHookOf({ hooks }: RepoConfig): Brief['beforeRemoval'] {
  const command = hooks.beforeWorktreeRemoved;
  return command ? { command, timeoutMs: hooks.timeoutSeconds * 1000 } : null;
}
