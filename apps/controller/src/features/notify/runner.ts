import { type Loop, startLoop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { fromNow, NOW } from '../../db/sql.ts';
import { addNote, lockItem } from '../../store/items.ts';
import type { Db } from '../../store/schema.ts';
import { type FileStore, type Store, transact } from '../../store/store.ts';
import { type Delivery, deliver } from './deliver.ts';
import { retryDelayMs } from './retry.ts';

const REST_MS = 500;
const IDLE_MS = 30_000;

/** Sends what is stored: one at a time to each recipient, and with no recipient waiting for another. */
export function startNotifier(ctx: FileStore): Loop {
  const sending = new Map<string, Promise<void>>();
  const report = (error: unknown): void => ctx.log.error({ reason: messageOf(error) }, 'notifying failed');
  const loop: Loop = startLoop(async (signal) => {
    // Taken before the query: a delivery that ends while it runs may still be among its rows.
    const busy = new Set(sending.keys());
    const heads = await headsOfLine(ctx.db);
    for (const delivery of heads.filter(({ ready }) => ready)) {
      const lane = `${delivery.kind} ${delivery.name}`;
      if (busy.has(lane)) continue;
      const sent = sendOne(ctx, delivery, signal).finally(() => sending.delete(lane));
      sending.set(lane, sent.then(loop.wake, report));
    }
    return heads.length > 0 ? REST_MS : IDLE_MS;
  }, report);
  ctx.signals.on('notices', loop.wake);
  return {
    wake: loop.wake,
    async stop(): Promise<void> {
      await loop.stop();
      await Promise.all(sending.values());
    },
  };
}

/** Each recipient's next delivery. One about an item follows the item's earlier GitHub writes and earlier notices. */
function headsOfLine(db: Db): Promise<(Delivery & { ready: boolean })[]> {
  const ready = sql<boolean>`d.not_before <= ${NOW}
    and not exists (select from outbox where item_id = d.item_id and id <= d.after_write)
    and not exists (select from deliveries where (kind, name, item_id) = (d.kind, d.name, d.item_id) and id < d.id)`;
  return db
    .selectFrom('deliveries as d')
    .distinctOn(['kind', 'name'])
    .selectAll()
    .select(ready.as('ready'))
    .orderBy('kind')
    .orderBy('name')
    .orderBy('ready', 'desc')
    .orderBy('not_before')
    .orderBy('id')
    .execute();
}

async function sendOne(ctx: FileStore, delivery: Delivery, stopping: AbortSignal): Promise<void> {
  try {
    await deliver(ctx, delivery, stopping);
  } catch (error) {
    if (!stopping.aborted) await settleFailure(ctx, delivery, ctx.scrub(messageOf(error)));
    return;
  }
  await ctx.db.deleteFrom('deliveries').where('id', '=', delivery.id).execute();
}

async function settleFailure(ctx: Store, delivery: Delivery, reason: string): Promise<void> {
  const { id, kind, name, notice, item_id } = delivery;
  const failures = delivery.failures + 1;
  const delayMs = retryDelayMs(kind, failures);
  const fields = { [kind]: name, event: notice.event, item: notice.item?.name, reason };
  if (delayMs !== null) {
    if (failures === 1) ctx.log.warn(fields, 'a notice was not delivered, and will be tried again');
    await ctx.db
      .updateTable('deliveries')
      .set({ failures, not_before: fromNow(delayMs) })
      .where('id', '=', id)
      .execute();
    return;
  }
  ctx.log.error(fields, 'a notice was given up');
  const what = kind === 'hook' ? 'The afterPullOpened hook' : `The ${notice.event} notice to ${name}`;
  await transact(ctx, async (tx) => {
    if (item_id !== null) await addNote(tx, await lockItem(tx, item_id), `${what} was given up: ${reason}`);
    await tx.db.deleteFrom('deliveries').where('id', '=', id).execute();
  });
}
