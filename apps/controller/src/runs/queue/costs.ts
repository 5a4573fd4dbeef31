import { DAY_MS, type Usage } from '@nightcrew/protocol';
import { type Expression, type SqlBool, sql } from 'kysely';
import { fromNow, json } from '../../db/sql.ts';
import { applyEvents, type ItemRow } from '../../store/items.ts';
import { cancelJobs, type JobRow } from '../../store/jobs.ts';
import type { WorkerLease } from '../../store/leases.ts';
import type { Db } from '../../store/schema.ts';
import type { Store, Tx } from '../../store/store.ts';

// An agent says what it cost when it ends, so a cap keeps the next job from starting and stops none that runs.

/** What the selected leases cost together. */
export const COST_USD = sql<number>`coalesce(sum((usage->>'costUsd')::numeric), 0)::float8`;

/**
 * A run that was cancelled or lost its lease has cost money all the same. `usage` is its total so far, so it replaces
 * a smaller figure and a repeat adds nothing.
 */
export async function countLateUsage(
  { db, signals }: Store,
  { worker, lease }: WorkerLease,
  usage: Usage,
): Promise<void> {
  const counted = await db
    .updateTable('leases')
    .set({ usage: json(usage) })
    .where('id', '=', lease)
    .where('worker_id', '=', worker.id)
    .where('result', 'is', null)
    .where(sql<boolean>`coalesce((usage->>'costUsd')::float8, 0) <= ${usage.costUsd ?? 0}::float8`)
    .where(sql<boolean>`coalesce((usage->>'outputTokens')::float8, 0) <= ${usage.outputTokens}::float8`)
    .returning('item_id')
    .executeTakeFirst();
  if (counted) signals.emit('item', counted.item_id);
}

/** What every job waits for while the daily cap is reached. */
export async function dailyCapWait({ db, config }: Store): Promise<string | null> {
  const cap = config.jobs.maxDailyUsd;
  if (cap === undefined) return null;
  const cost = await costOf(db, sql`started_at > ${fromNow(-DAY_MS)}`);
  if (cost < cap) return null;
  return `the cost of the last 24 hours, ${dollars(cost)}, to fall below jobs.maxDailyUsd (${dollars(cap)})`;
}

/** Gives an item that has reached its cap to a person, in place of starting `job`. False if it has not. */
export async function stopAtItemCap(tx: Tx, item: ItemRow, job: JobRow): Promise<boolean> {
  const cap = tx.config.jobs.maxItemUsd;
  if (cap === undefined) return false;
  const askedAt = sql`(select max(at) from history where item_id = ${item.id}
    and kind in ('asked-for-work', 'asked-for-review'))`;
  const cost = await costOf(tx.db, sql`item_id = ${item.id} and started_at >= coalesce(${askedAt}, '-infinity')`);
  if (cost < cap) return false;
  const message =
    `It was not started: this item has cost ${dollars(cost)} since a person last asked for work or a review, ` +
    `and jobs.maxItemUsd is ${dollars(cap)}. Asking again starts the count afresh.`;
  await cancelJobs(tx, item.id);
  await applyEvents(tx, item, [
    { type: 'job-failed', stage: job.stage, failure: { kind: 'setup', message }, attempts: 0, atCostCap: true },
  ]);
  return true;
}

async function costOf(db: Db, leases: Expression<SqlBool>): Promise<number> {
  return (await db.selectFrom('leases').select(COST_USD.as('cost')).where(leases).executeTakeFirstOrThrow()).cost;
}

function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}
