import { type Assignments, type Fenced, type Lease, MOST_WAITING_MESSAGES } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { anyOf } from '../../db/sql.ts';
import { isReviewer, type JobRow } from '../../store/jobs.ts';
import { fenced, findLeasedJob, type WorkerLease } from '../../store/leases.ts';
import { leasedJobsOn } from '../../store/lookup.ts';
import type { Row } from '../../store/schema.ts';
import type { Store, Tx } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { quoted } from '../prompts/quoting.ts';

export type MessageRow = Row<'messages'>;

/** A message is open until a job that was given it ends with a result. */
const IS_OPEN = sql<boolean>`not exists (select from leases where id = messages.lease_id and result is not null)`;

/** A verdict must be the reviewer's or judge's own, so nobody can talk to them. */
export function takesMessages({ kind }: Pick<JobRow, 'kind'>): boolean {
  return kind === 'author';
}

export function openMessages({ db }: Store, itemId: number): Promise<MessageRow[]> {
  return db.selectFrom('messages').selectAll().where('item_id', '=', itemId).where(IS_OPEN).orderBy('id').execute();
}

/** Stores a message for a locked item, and tells whoever runs its job. Undefined for a comment that is known already. */
export async function storeMessage(
  tx: Tx,
  message: Pick<MessageRow, 'item_id' | 'actor' | 'text' | 'comment'>,
): Promise<MessageRow | undefined> {
  const stored = await tx.db
    .insertInto('messages')
    .values({ ...message, text: tx.scrub(message.text) })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
  if (stored) await signalWorkers(tx, message.item_id);
  return stored;
}

/** Resends the assignments of the item's workers, and refreshes its page. */
export async function signalWorkers(tx: Tx, itemId: number): Promise<void> {
  const jobs = await leasedJobsOn(tx.db, itemId).select('workers.id').execute();
  tx.afterCommit(() => {
    for (const { id } of jobs) tx.signals.emit('leases', id);
    tx.signals.emit('item', itemId);
  });
}

export async function messagesFor({ db }: Store, leases: Lease[]): Promise<Assignments['messages']> {
  const rows = await db
    .selectFrom('messages')
    .innerJoin('jobs', 'jobs.item_id', 'messages.item_id')
    .select(['messages.id', 'actor', 'at', 'text', 'jobs.kind', 'jobs.lease_id'])
    .where('jobs.item_id', '=', anyOf(leases.map(({ itemId }) => itemId)))
    .where('messages.lease_id', 'is', null)
    .orderBy('messages.id')
    .execute();
  return leases.flatMap((lease) =>
    rows
      .filter((row) => row.lease_id === lease.id && takesMessages(row))
      .slice(0, MOST_WAITING_MESSAGES)
      .map(({ id, actor, at, text }) => {
        return { id, lease: lease.id, text: quoted(`Message by ${actor}, ${at.toISOString()}`, text).render(text) };
      }),
  );
}

export async function noteHeard(ctx: Store, claimed: WorkerLease, ids: number[]): Promise<Fenced> {
  const leased = await findLeasedJob(ctx, claimed);
  if (!leased) return 'stale';
  if (!takesMessages(leased.job)) return 'refused';
  return fenced(ctx, leased, async (tx, item) => {
    await tx.db
      .updateTable('messages')
      .set({ lease_id: leased.lease.id })
      .where('item_id', '=', item.id)
      .where('id', '=', anyOf(ids))
      .where('lease_id', 'is', null)
      .execute();
    await signalWorkers(tx, item.id);
    return 'accepted' as const;
  });
}

/** For a job whose result has just been stored. */
export async function missedMessages(tx: Tx, job: JobRow): Promise<ItemEvent[]> {
  return !isReviewer(job) && (await openMessages(tx, job.item_id)).length > 0 ? [{ type: 'message-missed' }] : [];
}
