import { sql } from 'kysely';
import { NOW } from '../../db/sql.ts';
import { Outbox, type Outcome } from '../../outbox/outbox.ts';
import { addNote, lockItem } from '../../store/items.ts';
import { type FileStore, type Store, transact } from '../../store/store.ts';
import { type Delivery, deliver } from './deliver.ts';
import { retryDelayMs } from './retry.ts';

/** A notice about an item follows the item's earlier GitHub writes, and its earlier notices to the same recipient. */
const IS_DUE = sql<boolean>`d.not_before <= ${NOW}
  and not exists (select from outbox where item_id = d.item_id and id <= d.after_write)
  and not exists (select from deliveries where (kind, name, item_id) = (d.kind, d.name, d.item_id) and id < d.id)`;

/** Sends notices, in a lane for each recipient. All lanes may be busy at once, so that dead ones delay no other. */
export function noticeOutbox(ctx: FileStore): Outbox<Delivery, void> {
  return new Outbox<Delivery, void>(ctx, {
    table: 'deliveries',
    signal: 'notices',
    lanesAtOnce: Number.MAX_SAFE_INTEGER,
    heads: () =>
      ctx.db
        .selectFrom('deliveries as d')
        .distinctOn(['kind', 'name'])
        .selectAll()
        .select([sql<string>`kind || ' ' || name`.as('lane'), IS_DUE.as('due')])
        .orderBy(sql`kind, name, due desc, not_before, id`),
    send: (delivery, { stopping }) => deliver(ctx, delivery, stopping),
    retry(_error, { kind, failures }) {
      const delayMs = retryDelayMs(kind, failures + 1);
      return delayMs === null ? null : { delayMs, failures: failures + 1 };
    },
    postponed(delivery, reason) {
      if (delivery.failures > 0) return;
      ctx.log.warn(logFields(delivery, reason), 'a notice was not delivered, and will be tried again');
    },
    settle: (delivery, outcome) => settle(ctx, delivery, outcome),
  });
}

function settle(ctx: Store, delivery: Delivery, outcome: Outcome<void>): Promise<void> {
  const { id, kind, name, notice, item_id } = delivery;
  return transact(ctx, async (tx) => {
    if ('refusal' in outcome) {
      const { refusal } = outcome;
      tx.log.error(logFields(delivery, refusal), 'a notice was given up');
      const what = kind === 'hook' ? 'The afterPullOpened hook' : `The ${notice.event} notice to ${name}`;
      if (item_id !== null) await addNote(tx, await lockItem(tx, item_id), `${what} was given up: ${refusal}`);
    }
    await tx.db.deleteFrom('deliveries').where('id', '=', id).execute();
  });
}

function logFields({ kind, name, notice }: Delivery, reason: string): object {
  return { [kind]: name, event: notice.event, item: notice.item?.name, reason };
}
