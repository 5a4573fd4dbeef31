import { type Loop, startLoop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import { type RawBuilder, sql } from 'kysely';
import { anyOf } from '../../db/sql.ts';
import { isClockBehindHistory, shortenDelays } from '../../store/delays.ts';
import { applyEvents, type ItemRow, readItems } from '../../store/items.ts';
import { BEST_FIRST, type JobRow } from '../../store/jobs.ts';
import { extendAllLeases, lapseLeases, leaseEnd } from '../../store/leases.ts';
import { settleSetback } from '../../store/setbacks.ts';
import { type Store, type Tx, transact } from '../../store/store.ts';
import { ableNow, type Fleet, type Need, place } from '../../workflow/placement.ts';
import { type LimitWaits, type QueueDeps, readLimitWaits } from './backlog-limits.ts';
import { stopAtItemCap } from './costs.ts';
import { firstNeed, IS_DUE, NEED_KEY, needOf, readFleet, type Waiting, waitingNeeds } from './fleet-view.ts';
import { Waker } from './waker.ts';

/** Leases lapse, and delays end, with no signal to say so. */
const TICK_MS = 500;
/** Their items stay locked, and their workers hear nothing, until the transaction ends. */
const MOST_LEASES_AT_ONCE = 8;

export function startDispatcher(ctx: QueueDeps): Loop {
  const waker = new Waker(ctx);
  const sweep = leaseSweeper(ctx);
  const loop = startLoop(
    async () => {
      await sweep();
      // A job that cannot be leased must not hold back those ahead of it in the same transaction.
      await dispatch(ctx).catch(() => dispatch(ctx, 1));
      if (Object.keys(ctx.config.fleet.wake).length > 0) await wakeWorkers(ctx, waker);
      return TICK_MS;
    },
    (error) => ctx.log.error({ reason: messageOf(error) }, 'dispatching failed'),
  );
  ctx.signals.on('queue', loop.wake);
  return loop;
}

/** Lapses the leases of silent workers, unless it was this machine that slept, the database that was away or the clock that was set back. */
function leaseSweeper(ctx: Store): () => Promise<void> {
  // Wall time, which goes on while the machine sleeps.
  let sweptAt = -Infinity;
  const wasAway = (since: number): boolean =>
    Date.now() - since > Math.max(ctx.config.fleet.leaseSeconds * 500, 4 * TICK_MS);
  return async () => {
    const startedAt = Date.now();
    if (Math.abs(startedAt - sweptAt) < TICK_MS) return;
    const wentBack = sweptAt === -Infinity ? await isClockBehindHistory(ctx) : startedAt < sweptAt;
    if (wentBack) await shortenDelays(ctx);
    if (wentBack || wasAway(sweptAt)) await extendAllLeases(ctx);
    await lapseLeases(ctx);
    // A query may also hang for the whole outage, and then succeed.
    if (wasAway(startedAt)) await extendAllLeases(ctx);
    // The later of the two, so that a step back in between shows at the next sweep.
    sweptAt = Math.max(startedAt, Date.now());
  };
}

/** Leases jobs, best first, until no free slot suits any that waits. */
export async function dispatch(ctx: QueueDeps, atOnce: number = MOST_LEASES_AT_ONCE): Promise<void> {
  if (ctx.presence.online.length === 0) return;
  const first = await firstNeed(ctx);
  if (!first) return;
  const fleet = await readFleet(ctx);
  const isPlaceable = (need: Need): boolean => ableNow(need, fleet).length > 0;
  const lease = (needs?: Waiting[]): Promise<boolean> => transact(ctx, (tx) => leaseNext(tx, fleet, atOnce, needs));
  // Taking jobs from the front costs the same however long the queue is.
  if (isPlaceable(first)) while (roomIn(fleet) > 0 && (await lease()));
  if (roomIn(fleet) === 0) return;
  let needs = await waitingNeeds(ctx);
  do {
    // Only what can be placed is claimed, so a job that must wait holds up none behind it.
    needs = needs.filter(({ need }) => isPlaceable(need));
  } while (needs.length > 0 && (await lease(needs)));
}

function roomIn({ workers }: Fleet): number {
  return workers.reduce((sum, { freeSlots }) => sum + Math.max(0, freeSlots), 0);
}

async function wakeWorkers(ctx: QueueDeps, waker: Waker): Promise<void> {
  const admitted = await ctx.db
    .selectFrom('jobs')
    .select(NEED_KEY.as('key'))
    .distinct()
    .where(IS_DUE)
    .where(isAdmitted(await readLimitWaits(ctx)))
    .execute();
  const needs = (await waitingNeeds(ctx))
    .filter(({ key }) => admitted.some((row) => row.key === key))
    .map(({ need }) => need);
  if (needs.length === 0) waker.rest();
  else await waker.wakeFor(needs, await readFleet(ctx), performance.now());
}

/** Leases the best jobs, up to the first that must wait, and counts them in `fleet`. False if nothing has changed. */
async function leaseNext(tx: Tx & QueueDeps, fleet: Fleet, atOnce: number, needs?: Waiting[]): Promise<boolean> {
  const waits = await readLimitWaits(tx);
  // Under a limit on the backlog, each start may change what else is admitted.
  const jobs = await claim(tx, waits ? 1 : Math.min(roomIn(fleet), atOnce), waits, needs);
  if (jobs.length === 0) return false;
  const unchanged = new Map(
    (
      await readItems(
        tx.db,
        jobs.map(({ item_id }) => item_id),
      )
    ).map((item) => [item.id, item]),
  );
  for (const job of jobs) {
    const need = needOf(tx, job);
    const placed = tx.repos.get(job.repo_id).runsJobs && place(need, job.item_id, fleet);
    const item = unchanged.get(job.item_id);
    // An item's next job is claimed afresh, since starting the first has changed both.
    if (!placed || !item) return job !== jobs[0];
    if (job.lease_id !== null) {
      // Taking a lapsed lease away puts the job back in the queue, or ends it if that has happened too often.
      await settleSetback(tx, item, job, { kind: 'lost' });
      break;
    }
    if (await stopAtItemCap(tx, item, job)) break;
    await startJob(tx, item, job, placed);
    unchanged.delete(item.id);
    placed.worker.freeSlots--;
    fleet.running.set(need.repo.name, (fleet.running.get(need.repo.name) ?? 0) + 1);
  }
  return true;
}

type Placed = NonNullable<ReturnType<typeof place>>;

async function startJob(tx: Tx & QueueDeps, item: ItemRow, job: JobRow, { worker, agent }: Placed): Promise<void> {
  await sql`
    with lease as (
      insert into leases (job_id, item_id, worker_id, agent, vendor, account)
      values (${sql.join([job.id, item.id, worker.id, agent.name, agent.vendor, agent.account])})
      returning id, worker_id)
    update jobs set state = 'running', lease_id = lease.id, worker_id = lease.worker_id,
      lease_until = ${leaseEnd(tx)}, not_before = null, waiting_for = null
    from lease where jobs.id = ${job.id}`.execute(tx.db);
  await applyEvents(tx, item, [
    { type: 'job-started', stage: job.stage, worker: worker.name, agent: agent.name, vendor: agent.vendor },
  ]);
  tx.afterCommit(() => {
    if (job.kind !== 'checkout-review') tx.backlog.noteStarted(item.id);
    tx.signals.emit('leases', worker.id);
  });
}

/** Lists the items that may start, not those that may not: one queued just now has not been checked against the limits. */
function isAdmitted(waits: LimitWaits): RawBuilder<boolean> {
  if (!waits) return sql<boolean>`true`;
  const free = [...waits].filter(([, wait]) => wait === null).map(([itemId]) => itemId);
  return sql<boolean>`(jobs.item_id = ${anyOf(free)} or jobs.kind = 'checkout-review')`;
}

/** Locks the best jobs, with one of those needs if any are given, and their items. One that another transaction is changing is passed over. */
function claim({ db }: Tx, most: number, waits: LimitWaits, needs?: Waiting[]): Promise<JobRow[]> {
  return db
    .selectFrom('jobs')
    .innerJoin('items', 'items.id', 'jobs.item_id')
    .selectAll('jobs')
    .where(IS_DUE)
    .where(needs ? sql<boolean>`${NEED_KEY} = ${anyOf(needs.map(({ key }) => key))}` : sql<boolean>`true`)
    .where(isAdmitted(waits))
    .orderBy(BEST_FIRST)
    .limit(sql.lit(most))
    .forNoKeyUpdate()
    .skipLocked()
    .execute();
}
