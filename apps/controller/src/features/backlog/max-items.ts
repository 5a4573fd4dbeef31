import { sql } from 'kysely';
import { anyOf } from '../../db/sql.ts';
import type { QueueDeps } from '../../runs/queue/backlog-limits.ts';
import { needsNothingMore } from '../../workflow/backlog/rules.ts';

/** A notification gets one try. If that fails it is kept for the next run, so a dead receiver holds nothing up. */
const HAS_MORE_TO_SEND = sql<boolean>`exists (select from outbox where item_id = items.id)
  or exists (select from deliveries where item_id = items.id and failures = 0 and not exists (
    select from deliveries failed
    where failed.kind = deliveries.kind and failed.name = deliveries.name and failed.failures > 0))`;

/** Calls `finish` once `maxItems` items have been started, none is Nightcrew's turn, and GitHub has all their writes. */
export async function finishIfSettled({ db, log, backlog }: QueueDeps, finish: () => void): Promise<void> {
  const { started, maxItems } = backlog;
  if (started.size !== maxItems) return;
  // One statement, because a write that lands may give its item more to do.
  const begun = db.selectFrom('items').where('id', '=', anyOf([...started]));
  const items = await begun.select(['state', HAS_MORE_TO_SEND.as('writing')]).execute();
  if (items.some(({ state, writing }) => writing || !needsNothingMore(state))) return;
  log.info({ maxItems }, 'stopping: every item that was started has gone as far as it can');
  finish();
}
