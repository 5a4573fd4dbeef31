import { type Assignments, type Fenced, type Lease, MOST_WAITING_MESSAGES, type Stage } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { anyOf } from '../../db/sql.ts';
import { isSeat, type JobRow } from '../../store/jobs.ts';
import { type Claimed, fenced, findHeld } from '../../store/leases.ts';
import type { Row } from '../../store/schema.ts';
import type { Store, Tx } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { quoted } from '../prompts/quoting.ts';

export type MessageRow = Row<'messages'>;

/** A message is open until a job that was given it ends with a result. */
export const IS_OPEN = sql<boolean>`not exists (select from leases where id = messages.lease_id and result is not null)`;

/** A verdict must be the reviewer's own, so nobody can talk to one. */
export function takesMessages(stage: Stage): boolean {
  return stage !== 'review';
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
  const jobs = await tx.db
    .selectFrom('jobs')
    .select('worker_id')
    .where('item_id', '=', itemId)
    .where('lease_id', 'is not', null)
    .execute();
  tx.afterCommit(() => {
    for (const { worker_id } of jobs) if (worker_id !== null) tx.signals.emit('leases', worker_id);
    tx.signals.emit('item', itemId);
  });
}

export async function messagesFor({ db }: Store, leases: Lease[]): Promise<Assignments['messages']> {
  const listening = leases.filter(({ stage }) => takesMessages(stage));
  if (listening.length === 0) return [];
  const rows = await db
    .selectFrom('messages')
    .selectAll()
    .where('item_id', '=', anyOf(listening.map(({ itemId }) => itemId)))
    .where('lease_id', 'is', null)
    .orderBy('id')
    .execute();
  return listening.flatMap((lease) =>
    rows
      .filter(({ item_id }) => item_id === lease.itemId)
      .slice(0, MOST_WAITING_MESSAGES)
      .map(({ id, actor, at, text }) => {
        return { id, lease: lease.id, text: quoted(`Message by ${actor}, ${at.toISOString()}`, text).render(text) };
      }),
  );
}

export async function noteHeard(ctx: Store, claimed: Claimed, ids: number[]): Promise<Fenced> {
  const held = await findHeld(ctx, claimed);
  if (!held) return 'stale';
  if (!takesMessages(held.job.stage)) return 'refused';
  return fenced(ctx, held, async (tx, item) => {
    await tx.db
      .updateTable('messages')
      .set({ lease_id: held.lease.id })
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
  return !isSeat(job) && (await openMessages(tx, job.item_id)).length > 0 ? [{ type: 'message-missed' }] : [];
}
