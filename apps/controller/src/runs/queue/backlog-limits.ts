import { sql } from 'kysely';
import { anyOf } from '../../db/sql.ts';
import type { Backlog } from '../../store/backlog.ts';
import { IS_QUEUED } from '../../store/jobs.ts';
import type { Store } from '../../store/store.ts';
import {
  blockingLabel,
  type Entrant,
  GREEDY,
  isPersonsTurn,
  type Limits,
  limitWaitOf,
} from '../../workflow/backlog/rules.ts';

export interface QueueDeps extends Store {
  backlog: Backlog;
}

export const HAS_BEGUN = sql<boolean>`exists (select from leases where item_id = items.id)`;

export interface QueuedItem extends Entrant {
  repoId: number;
  priority: number;
  /** Only greedy mode has asked for it, and it has not begun. */
  heedsBlockingLabels: boolean;
}

/** What each queued item waits for, or null if it may start. Null as a whole when no setting limits the backlog. */
export type LimitWaits = Map<number, string | null> | null;

export async function readLimitWaits(ctx: QueueDeps): Promise<LimitWaits> {
  const { backlog, config, repos } = ctx;
  if (config.backlog.maxWaiting === undefined && !repos.watched.some((repo) => backlog.needsSurvey(repo))) return null;
  const limits = await readLimits(ctx);
  return new Map((await readQueuedItems(ctx)).map((entrant) => [entrant.itemId, limitWaitOf(entrant, limits)]));
}

export async function readLimits(ctx: QueueDeps): Promise<Limits> {
  const { maxWaiting } = ctx.config.backlog;
  const { started, maxItems } = ctx.backlog;
  return { waiting: maxWaiting === undefined ? 0 : await countWaiting(ctx), maxWaiting, started, maxItems };
}

async function countWaiting({ db, repos }: Store): Promise<number> {
  const items = await db
    .selectFrom('items')
    .select(({ ref }) => ['phase', ref('state', '->').key('merge').as('merge')])
    .where('phase', 'in', ['human', 'merging'])
    .where('repo_id', '=', anyOf(repos.watched.map(({ id }) => id)))
    .execute();
  return items.filter(isPersonsTurn).length;
}

export async function readQueuedItems({ db, repos, backlog }: QueueDeps): Promise<QueuedItem[]> {
  const lastAsker = sql`(select actor from history where item_id = items.id and kind = 'asked-for-work' order by id desc limit 1)`;
  const rows = await db
    .selectFrom('jobs')
    .innerJoin('items', 'items.id', 'jobs.item_id')
    .select(['item_id', 'jobs.repo_id', 'priority'])
    .select(({ eb, ref, fn }) => [
      HAS_BEGUN.as('begun'),
      eb('pull_number', 'is not', null).$castTo<boolean>().as('hasPull'),
      sql<boolean | null>`${lastAsker} = ${GREEDY.name}`.as('unasked'),
      fn
        .coalesce(
          ref('items.state', '->').key('issue').key('labels'),
          ref('items.state', '->').key('pull').key('labels'),
        )
        .$notNull()
        .as('labels'),
    ])
    .where(IS_QUEUED)
    .where('jobs.repo_id', '=', anyOf(repos.watched.map(({ id }) => id)))
    .execute();
  return rows.map(({ item_id, repo_id, priority, begun, hasPull, unasked, labels }) => {
    const repo = repos.of({ repo_id });
    const heedsBlockingLabels = repo.config.greedy && unasked === true && !begun;
    return {
      itemId: item_id,
      repoId: repo.id,
      priority,
      isNew: !begun && !hasPull,
      heedsBlockingLabels,
      blockedBy: heedsBlockingLabels ? blockingLabel(labels, repo.config) : undefined,
      surveyed: !backlog.needsSurvey(repo) || backlog.of(repo).surveyed,
    };
  });
}
