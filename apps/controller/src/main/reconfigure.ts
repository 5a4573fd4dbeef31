import { type Config, checkReceivers, type RepoConfig, sameName } from '@nightcrew/protocol';
import type { BoardDeps } from '../features/board/deps.ts';
import { saveRepo } from '../store/repos.ts';

/** Puts a configuration to use, after the checks that a start would make. If one fails, it throws and none applies. */
export async function reconfigure(ctx: BoardDeps, config: Config): Promise<void> {
  checkReceivers(config, process.env);
  const isChecked = ({ name, baseBranch }: RepoConfig): boolean =>
    ctx.config.repos.some((known) => sameName(known.name, name) && known.baseBranch === baseBranch);
  const checked = await Promise.all(
    config.repos
      .filter((repo) => !isChecked(repo))
      .map(async ({ name, baseBranch }) => ({
        name,
        details: await ctx.forge.verifyRepository(ctx.account, name, baseBranch),
      })),
  );
  for (const { name, details } of checked) await saveRepo(ctx.db, name, details);
  const rows = await ctx.db.selectFrom('repos').selectAll().execute();

  ctx.config = config;
  ctx.repos.configure(rows, config);
  ctx.sources.configure(config);
  ctx.forge.budget.pacing = config.github;
  for (const signal of ['queue', 'outbox', 'fleet'] as const) ctx.signals.emit(signal);
}
