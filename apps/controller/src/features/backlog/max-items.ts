import { type Loop, startLoop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { anyOf } from '../../db/sql.ts';
import type { QueueDeps } from '../../runs/queue/backlog-limits.ts';
import type { Store } from '../../store/store.ts';
import { hasGoneAsFarAsItCan } from '../../workflow/backlog/rules.ts';

const LOOK_EVERY_MS = 500;

/** A notification gets one try. If that fails it is kept for the next run, so a dead receiver holds nothing up. */
const HAS_MORE_TO_SEND = sql<boolean>`exists (select from outbox where item_id = items.id)
  or exists (select from deliveries where item_id = items.id and failures = 0 and not exists (
    select from deliveries failed
    where failed.kind = deliveries.kind and failed.name = deliveries.name and failed.failures > 0))`;

/** Calls `finish` once `maxItems` items have been started, none is Nightcrew's turn, and GitHub has all their writes. */
export function watchMaxItems(ctx: QueueDeps, finish: () => void): Loop {
  return startLoop(
    async () => {
      const { started, maxItems } = ctx.backlog;
      if (started.size === maxItems && (await haveSettled(ctx, [...started]))) {
        ctx.log.info({ maxItems }, 'stopping: every item that was started has gone as far as it can');
        finish();
      }
      return LOOK_EVERY_MS;
    },
    (error) => ctx.log.error({ reason: messageOf(error) }, 'counting finished items failed'),
  );
}

/** One statement, because a write that lands may give its item more to do. */
async function haveSettled({ db }: Store, itemIds: number[]): Promise<boolean> {
  const items = await db
    .selectFrom('items')
    .select(['state', HAS_MORE_TO_SEND.as('writing')])
    .where('id', '=', anyOf(itemIds))
    .execute();
  return items.every(({ state, writing }) => !writing && hasGoneAsFarAsItCan(state));
}
