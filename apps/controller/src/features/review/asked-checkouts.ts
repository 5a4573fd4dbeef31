import { createHash } from 'node:crypto';
import { type CheckoutReview, mapStrings, type ReviewProgress, UsageError, UserError } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { json } from '../../db/sql.ts';
import { readFleet } from '../../runs/queue/fleet-view.ts';
import { reviewWaitsFor, type StatusDeps } from '../../runs/queue/status.ts';
import { applyEvents, type ItemRow, itemName, lockItem } from '../../store/items.ts';
import { checkoutReviews } from '../../store/lookup.ts';
import { type Store, type Tx, transact } from '../../store/store.ts';
import { newItem } from '../../workflow/item.ts';

// The fleet as the reviewer of a checkout. Each request is an item, so its job is queued, leased and logged like any other.

/** An advisory lock's key. Any number will do, but for that of the controller's own lock. */
const CHECKOUTS_LOCK = 7_420_002;

/** Queues a review, unless this request has been here before. Gives the name of its item. */
export function askAboutCheckout(ctx: Store, request: CheckoutReview, actor: string): Promise<{ item: string }> {
  const digest = createHash('sha256')
    .update(JSON.stringify([request.agent, request.prompt]))
    .digest('hex');
  return transact(ctx, async (tx) => {
    await lockCheckouts(tx);
    const earlier = await findRequest(tx, request.id);
    if (earlier?.state.checkout?.digest === digest) return { item: itemName(tx, earlier) };
    if (earlier) throw new UsageError(`The request id ${request.id} was used for another review. Choose a new one.`);
    await requireAgent(tx, request.agent);
    const number = checkoutReviews(tx.db).select(sql<number>`coalesce(max(number), 0) + 1`.as('number'));
    const values = { number, state: json(newItem('')) };
    const row = await tx.db.insertInto('items').values(values).returningAll().executeTakeFirstOrThrow();
    const scrubbed = { ...mapStrings(request, tx.scrub), id: request.id };
    await applyEvents(tx, row, [{ type: 'checkout-sent', actor, digest, request: scrubbed }]);
    return { item: itemName(tx, row) };
  });
}

export async function checkoutProgress(ctx: StatusDeps, requestId: string): Promise<ReviewProgress> {
  const row = await findRequest(ctx, requestId);
  if (!row) throw new UserError(`The controller has no review with the request id ${requestId}.`);
  const item = itemName(ctx, row);
  return {
    item,
    ...(row.state.checkout?.verdict ?? { state: 'waiting', waitingFor: await reviewWaitsFor(ctx, item) }),
  };
}

/** Does nothing to a review that has ended, or that never arrived. */
export function cancelCheckout(ctx: Store, requestId: string, actor: string): Promise<void> {
  return transact(ctx, async (tx) => {
    await lockCheckouts(tx);
    const row = await findRequest(tx, requestId);
    if (row) await applyEvents(tx, await lockItem(tx, row.id), [{ type: 'stopped', actor, with: null }]);
  });
}

/** Makes one review of two requests that come at once. */
function lockCheckouts({ db }: Tx): Promise<unknown> {
  return sql`select pg_advisory_xact_lock(${CHECKOUTS_LOCK})`.execute(db);
}

function findRequest({ db }: Store, requestId: string): Promise<ItemRow | undefined> {
  return checkoutReviews(db).selectAll().where('checkout_request', '=', requestId).executeTakeFirst();
}

/** A mistyped name would otherwise wait in the queue for ever. */
async function requireAgent(ctx: Store, agent: string): Promise<void> {
  const { workers, offline } = await readFleet(ctx);
  const names = new Set([...workers, ...offline].flatMap(({ profile }) => profile.agents.map(({ name }) => name)));
  if (!names.has(agent))
    throw new UserError(`No worker has an agent called ${agent}. \`nightcrew status\` lists theirs.`);
}
