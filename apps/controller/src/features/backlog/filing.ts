import { projectOn } from '@nightcrew/forge';
import { HOUR_MS, sameName } from '@nightcrew/protocol';
import { fromNow, NOW } from '../../db/sql.ts';
import type { Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';

/** GitHub allows 500 creations an hour, and comments and pull requests need them more. */
const ADDITIONS_AN_HOUR = 200;
const ADDITIONS_A_PASS = 20;

/** Adds the repository's open issues and pull requests to a Project. One that was ever there is not added again. */
export async function fileInProject(ctx: Store, repo: Repo, name: string): Promise<void> {
  const project = projectOn(repo.forge, name);
  const outline = await project.outline();
  const key = { project: outline.id, repo_id: repo.id };
  const numbers = ctx.db.selectFrom('project_items').select('number');
  const filed = await numbers.where((where) => where.and(key)).execute();
  const known = new Set(filed.map(({ number }) => number));
  const unfiled = (await repo.forge.issues.listOpen()).filter(({ number }) => !known.has(number));
  const addedLately = await numbers.where('added_at', '>', fromNow(-HOUR_MS)).execute();
  let allowed = Math.min(ADDITIONS_A_PASS, ADDITIONS_AN_HOUR - addedLately.length);
  if (unfiled.length === 0 || allowed <= 0) return;

  const there = (await project.members(outline)).filter((item) => sameName(item.repo, repo.name));
  for (const { number, listed } of unfiled) {
    const isMissing = !there.some((item) => item.number === number);
    if (isMissing && allowed-- <= 0) continue;
    if (isMissing) await project.add(outline, listed.nodeId);
    await ctx.db
      .insertInto('project_items')
      .values({ ...key, number, added_at: isMissing ? NOW : null })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}
