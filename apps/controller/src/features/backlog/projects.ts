import { projectOn } from '@nightcrew/forge';
import { HOUR_MS, sameName, UserError } from '@nightcrew/protocol';
import { fromNow, NOW } from '../../db/sql.ts';
import type { QueueDeps } from '../../runs/queue/backlog-limits.ts';
import { applyEvents, withItem } from '../../store/items.ts';
import type { Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import { type Ranks, rankOf } from '../../workflow/backlog/rules.ts';

// What a repository's backlog has to do with Projects: it takes ranks from one, and adds its issues to others.

/** GitHub allows 500 creations an hour, and comments and pull requests need them more. */
const ADDITIONS_AN_HOUR = 200;
const ADDITIONS_A_PASS = 20;

/** An issue's rank is the position of its option in the field, so the first four options match the four priority labels. */
export async function readRanks(repo: Repo, name: string): Promise<{ ranks: Ranks; size: number }> {
  const project = projectOn(repo.forge, name);
  const { priorityField } = repo.config.projects;
  const outline = await project.outline();
  const field = outline.choices.find((choice) => sameName(choice.name, priorityField));
  if (!field) {
    const others = outline.choices.map((choice) => `"${choice.name}"`).join(', ') || 'none';
    throw new UserError(
      `Project ${name} has no single-select field "${priorityField}"; it has ${others}. Add it, or set projects.priorityField.`,
    );
  }
  const items = await project.members(outline, field.name);
  const ranks = new Map<number, number>();
  for (const item of items) {
    const rank = field.options.findIndex(({ id }) => id === item.optionId);
    if (rank !== -1 && sameName(item.repo, repo.name)) ranks.set(item.number, rank);
  }
  return { ranks, size: items.length };
}

/** The unfinished items whose stored rank is not what `ranks` gives them, with the new one. */
export async function rankChanges({ db }: Store, repo: Repo, ranks: Ranks): Promise<Map<number, number | null>> {
  const items = await db
    .selectFrom('items')
    .select(['id', 'number', 'pull_number as pull'])
    .select(({ ref }) => [
      ref('state', '->').key('rank').as('rank'),
      ref('state', '->').key('split').key('numbers').as('parts'),
    ])
    .where('repo_id', '=', repo.id)
    .where('phase', 'not in', ['done', 'closed'])
    .execute();
  const parents = items.filter(({ parts }) => parts);
  const changes = new Map<number, number | null>();
  for (const item of items) {
    const rank = rankOf(item, parents, ranks);
    if (rank !== item.rank) changes.set(item.id, rank);
  }
  return changes;
}

export async function applyRanks(ctx: QueueDeps, repo: Repo): Promise<void> {
  const ranks = repo.config.projects.priorityFrom ? ctx.backlog.of(repo).ranks : new Map();
  // While the Project is out of reach, the ranks of the last run stand.
  if (!ranks) return;
  for (const [id, rank] of await rankChanges(ctx, repo, ranks))
    await withItem(ctx, id, (tx, row) => applyEvents(tx, row, [{ type: 'ranked', rank }]));
}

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
