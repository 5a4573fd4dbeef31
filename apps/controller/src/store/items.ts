import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { formatItem } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { json, NOW } from '../db/sql.ts';
import { decide } from '../workflow/decide.ts';
import type { Effect, Milestone } from '../workflow/effects.ts';
import type { ItemEvent } from '../workflow/events.ts';
import { newItem, type Policy, subjectsOf } from '../workflow/item.ts';
import { priorityOf } from '../workflow/labels.ts';
import { cancelJobs, enqueue, setAvoidedVendors, setPriority } from './jobs.ts';
import { notifyOfTransition } from './notices.ts';
import type { Namespace, Repo } from './repos.ts';
import type { Db, Row, StateColumns } from './schema.ts';
import { type Store, type Tx, transact } from './store.ts';

/** Code reads `state`: the columns made from it are out of date in a row that `applyEvents` returns. */
export type ItemRow = Omit<Row<'items'>, keyof StateColumns>;

export function policyFor({ config, presence }: Store, repo: Namespace): Policy {
  return { repo: repo.config, labels: config.labels, jobs: config.jobs, vendorOf: (agent) => presence.vendorOf(agent) };
}

export function itemName(ctx: Store, row: Pick<ItemRow, 'repo_id' | 'number'>): string {
  return formatItem(ctx.repos.get(row.repo_id).name, row.number);
}

export function readItem(db: Db, id: number): Promise<ItemRow> {
  return db.selectFrom('items').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

/** Every transaction that changes an item, its jobs or its outbox takes this lock first. */
export function lockItem({ db }: Tx, id: number): Promise<ItemRow> {
  return db.selectFrom('items').selectAll().where('id', '=', id).forNoKeyUpdate().executeTakeFirstOrThrow();
}

/** Runs `work` in a transaction, with the item locked. */
export function withItem<T>(ctx: Store, id: number, work: (tx: Tx, item: ItemRow) => Promise<T>): Promise<T> {
  return transact(ctx, async (tx) => work(tx, await lockItem(tx, id)));
}

/** Locks the item with this number, creating it if need be. */
export function ensureItem({ db }: Tx, repo: Repo, number: number): Promise<ItemRow> {
  return db
    .insertInto('items')
    .values({ repo_id: repo.id, number, state: json(newItem(`${repo.config.branchPrefix}${number}`)) })
    .onConflict((conflict) => conflict.columns(['repo_id', 'number']).doUpdateSet({ updated_at: NOW }))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Decides what follows from events on a locked item, and stores all of it. */
export async function applyEvents(tx: Tx, row: ItemRow, events: ItemEvent[]): Promise<ItemRow> {
  const policy = policyFor(tx, tx.repos.get(row.repo_id));
  const { item, effects } = decide(row.state, events, policy, new Date(tx.repos.get(row.repo_id).now()));
  // Most polls find nothing new, and need no write.
  if (effects.length === 0 && isDeepStrictEqual(item, row.state)) return row;
  const updated = { ...row, state: item };
  await tx.db
    .updateTable('items')
    .set({ state: json(item), updated_at: NOW })
    .where('id', '=', row.id)
    .execute();
  await trackNewSubjects(tx, row, updated);
  const priority = priorityOf(item, policy.labels);
  if (priority !== priorityOf(row.state, policy.labels)) await setPriority(tx, row.id, priority);
  for (const effect of effects) await perform(tx, updated, priority, effect);
  await notifyOfTransition(tx, row, { before: row.state, after: item, events, effects, policy });
  tx.afterCommit(() => {
    tx.signals.emit('state', row.id);
    tx.signals.emit('item', row.id);
  });
  return updated;
}

export async function addNote(
  tx: Tx,
  row: ItemRow,
  words: string,
  actor: string | null = null,
  milestone?: Milestone,
): Promise<void> {
  const text = tx.scrub(words);
  await tx.db
    .insertInto('history')
    .values({ item_id: row.id, actor, text, ...milestone })
    .execute();
  tx.afterCommit(() => tx.log.info({ item: itemName(tx, row), by: actor ?? undefined }, text));
}

async function trackNewSubjects({ db, repos }: Tx, before: ItemRow, after: ItemRow): Promise<void> {
  const known = subjectsOf(before.state).map((subject) => subject.number);
  for (const { number, open, labels } of subjectsOf(after.state)) {
    if (known.includes(number)) continue;
    await db
      .insertInto('subjects')
      .values({ repo_id: repos.of(after).id, number, item_id: after.id, open, labels: json(labels), last_event_id: 0 })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

async function perform(tx: Tx, row: ItemRow, priority: number, effect: Effect): Promise<unknown> {
  const { db } = tx;
  switch (effect.type) {
    case 'enqueue':
      return enqueue(tx, row, priority, effect);
    case 'cancel-jobs':
      return cancelJobs(tx, row.id);
    case 'avoid-vendors':
      return setAvoidedVendors(tx, row.id, effect.vendors);
    case 'delegate':
      return applyEvents(tx, await ensureItem(tx, tx.repos.of(row), effect.number), [effect.event]);
    case 'note':
      return addNote(tx, row, effect.text, effect.actor, effect.milestone);
    case 'write':
      tx.afterCommit(() => tx.signals.emit('outbox'));
      return db
        .insertInto('outbox')
        .values({ item_id: row.id, nonce: randomBytes(12).toString('hex'), write: json(effect.write) })
        .execute();
    case 'supersede-labels':
      return db
        .updateTable('outbox')
        .set({ superseded: true })
        .where('item_id', '=', row.id)
        .where('write', '@>', json({ kind: 'label', number: effect.number }) as never)
        .execute();
    case 'start-afresh':
      return db
        .updateTable('items')
        .set({ checkpoint: null, current_from_lease: sql`(select coalesce(max(id), 0) + 1 from leases)` })
        .where('id', '=', row.id)
        .execute();
  }
}
