import { createHash } from 'node:crypto';
import {
  CHECKOUTS_REPO,
  type CheckoutReview,
  mapStrings,
  type ReviewProgress,
  UsageError,
  UserError,
} from '@nightcrew/protocol';
import { sql } from 'kysely';
import { readFleet } from '../../runs/queue/fleet-view.ts';
import type { StatusDeps } from '../../runs/queue/status.ts';
import { applyEvents, ensureItem, type ItemRow, itemName, lockItem } from '../../store/items.ts';
import type { Repo } from '../../store/repos.ts';
import { type Store, type Tx, transact } from '../../store/store.ts';
import { waitingFor } from './waiting.ts';

// The fleet as the reviewer of a checkout. Each request is an item, so its job is queued, leased and logged like any other.

/** Their repository has no forge. Stored items and workers' caches go by this id, and every other is positive. */
const REPO_ID = -1;

/** Queues a review, unless this request has been here before. Gives the name of its item. */
export function askAboutCheckout(ctx: Store, request: CheckoutReview, actor: string): Promise<{ item: string }> {
  const digest = createHash('sha256')
    .update(JSON.stringify([request.agent, request.prompt]))
    .digest('hex');
  return transact(ctx, async (tx) => {
    const repo = await lockCheckoutsRepo(tx);
    const earlier = await findRequest(tx, request.id);
    if (earlier?.state.checkout?.digest === digest) return { item: itemName(tx, earlier) };
    if (earlier) throw new UsageError(`The request id ${request.id} was used for another review. Choose a new one.`);
    await requireAgent(tx, request.agent);
    const { last } = await tx.db
      .selectFrom('items')
      .select(sql<number>`coalesce(max(number), 0)`.as('last'))
      .where('repo_id', '=', repo.id)
      .executeTakeFirstOrThrow();
    const row = await ensureItem(tx, repo, last + 1);
    const scrubbed = { ...mapStrings(request, tx.scrub), id: request.id };
    await applyEvents(tx, row, [{ type: 'checkout-sent', actor, digest, request: scrubbed }]);
    return { item: itemName(tx, row) };
  });
}

export async function checkoutProgress(ctx: StatusDeps, requestId: string): Promise<ReviewProgress> {
  const row = await findRequest(ctx, requestId);
  if (!row) throw new UserError(`The controller has no review with the request id ${requestId}.`);
  const item = itemName(ctx, row);
  return { item, ...(row.state.checkout?.verdict ?? { state: 'waiting', waitingFor: await waitingFor(ctx, item) }) };
}

/** Does nothing to a review that has ended, or that never arrived. */
export function cancelCheckout(ctx: Store, requestId: string, actor: string): Promise<void> {
  return transact(ctx, async (tx) => {
    await lockCheckoutsRepo(tx);
    const row = await findRequest(tx, requestId);
    if (row) await applyEvents(tx, await lockItem(tx, row.id), [{ type: 'stopped', actor, with: null }]);
  });
}

/** Creates it if need be. The lock is what makes one review of two requests that come at once. */
async function lockCheckoutsRepo({ db, repos, config }: Tx): Promise<Repo> {
  const nowhere = { configured_as: '', default_branch: 'main', clone_url: '', web_url: '' };
  const row = await db
    .insertInto('repos')
    .values({ id: REPO_ID, name: CHECKOUTS_REPO, ...nowhere })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(nowhere))
    .returningAll()
    .executeTakeFirstOrThrow();
  repos.configure([row], config);
  return repos.get(row.id);
}

function findRequest({ db }: Store, requestId: string): Promise<ItemRow | undefined> {
  return db
    .selectFrom('items')
    .selectAll()
    .where('repo_id', '=', REPO_ID)
    .where('checkout_request', '=', requestId)
    .executeTakeFirst();
}

/** A mistyped name would otherwise wait in the queue for ever. */
async function requireAgent(ctx: Store, agent: string): Promise<void> {
  const { workers, offline } = await readFleet(ctx);
  const names = new Set([...workers, ...offline].flatMap(({ profile }) => profile.agents.map(({ name }) => name)));
  if (!names.has(agent))
    throw new UserError(`No worker has an agent called ${agent}. \`nightcrew status\` lists theirs.`);
}
