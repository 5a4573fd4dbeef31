import { anyOf, json } from '../../db/sql.ts';
import type { LeasedJob } from '../../store/leases.ts';
import type { Store, Tx } from '../../store/store.ts';
import type { Remark } from '../../workflow/events.ts';
import { frontOf, type Item } from '../../workflow/item.ts';
import { type MessageRow, openMessages, signalWorkers, takesMessages } from './messages.ts';

// What was said before a job began is in its prompt, which every worker and agent can take.

export function commentKey({ surface, id }: Remark): string {
  return `${surface} ${id}`;
}

/** The discussion, with the open messages among its comments. */
export async function readForPrompt(
  ctx: Store,
  { job }: LeasedJob,
  item: Item,
  discussion: Remark[],
): Promise<Remark[]> {
  if (!takesMessages(job)) return discussion;
  const said = (await openMessages(ctx, job.item_id)).filter(({ comment }) => comment === null);
  return [...discussion, ...said.map((message) => asRemark(message, frontOf(item).number))].sort(
    (a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt),
  );
}

/** Records which comments a prompt includes, and returns the ids of the messages among them. */
export async function notePrompted(tx: Tx, { job, lease }: LeasedJob, remarks: Remark[]): Promise<number[]> {
  if (!takesMessages(job)) return [];
  const { db } = tx;
  const keys = remarks.map(commentKey);
  await db
    .insertInto('prompted_comments')
    .values({ lease_id: lease.id, comments: json(keys) })
    .onConflict((conflict) => conflict.column('lease_id').doUpdateSet({ comments: json(keys) }))
    .execute();
  const open = await openMessages(tx, job.item_id);
  if (open.length === 0) return [];
  const isInPrompt = (message: MessageRow): boolean =>
    keys.includes(message.comment ?? commentKey(asRemark(message, 0)));
  const included = open.filter(isInPrompt).map(({ id }) => id);
  // Their comments have been deleted, or their authors are trusted no longer.
  const withdrawn = open.filter((message) => message.comment !== null && !isInPrompt(message)).map(({ id }) => id);
  await db.updateTable('messages').set({ lease_id: lease.id }).where('id', '=', anyOf(included)).execute();
  await db.deleteFrom('messages').where('id', '=', anyOf(withdrawn)).execute();
  await signalWorkers(tx, job.item_id);
  return [...included, ...withdrawn];
}

/** The id is negative, so that it cannot collide with a comment's. */
function asRemark({ id, actor, text, at }: MessageRow, on: number): Remark {
  const time = at.toISOString();
  return {
    id: -id,
    surface: 'conversation',
    author: actor,
    body: text,
    createdAt: time,
    updatedAt: time,
    on,
    ours: false,
  };
}
