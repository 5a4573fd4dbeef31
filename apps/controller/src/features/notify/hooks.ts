import { baseEnvironment, runHook } from '@nightcrew/agents';
import type { Notice } from '@nightcrew/protocol';
import type { Repo } from '../../store/repos.ts';
import type { FileStore } from '../../store/store.ts';

export async function runPullHook(
  { dir }: FileStore,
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
    NIGHTCREW_PULL_URL: repo.urlOf('pull', item.pull),
  };
  await runHook({ command, timeoutMs: timeoutSeconds * 1000, cwd: dir, env, signal });
}
