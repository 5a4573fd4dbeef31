import type { RawBuilder } from 'kysely';
import { anyOf, fromNow, NOW } from '../db/sql.ts';
import type { WorkerIdentity } from '../workflow/placement.ts';
import { type ItemRow, lockItem } from './items.ts';
import type { JobRow } from './jobs.ts';
import { noteLost } from './notices.ts';
import type { Row } from './schema.ts';
import { type Store, type Tx, transact } from './store.ts';

/** A worker and the lease that it says it has, not yet checked. */
export interface WorkerLease {
  worker: WorkerIdentity;
  lease: number;
}

export interface LeasedJob {
  job: JobRow;
  lease: Pick<Row<'leases'>, 'id' | 'item_id' | 'agent' | 'commits' | 'settings'>;
}

export function leaseEnd({ config }: Store): RawBuilder<Date> {
  return fromNow(config.fleet.leaseSeconds * 1000);
}

/** The job that this worker holds under this lease. A lapsed lease still counts until somebody else claims the job. */
export async function findLeasedJob({ db }: Store, { worker, lease }: WorkerLease): Promise<LeasedJob | null> {
  const row = await db
    .selectFrom('jobs')
    .innerJoin('leases', 'leases.job_id', 'jobs.id')
    .selectAll('jobs')
    // Not the lease's prompt, which can be hundreds of kilobytes.
    .select(['leases.agent as leasedAgent', 'leases.commits', 'leases.settings'])
    .where('leases.id', '=', lease)
    .where('jobs.worker_id', '=', worker.id)
    .where('jobs.lease_id', '=', lease)
    .executeTakeFirst();
  if (!row) return null;
  const { leasedAgent: agent, commits, settings, ...job } = row;
  return { job, lease: { id: lease, item_id: job.item_id, agent, commits, settings } };
}

/** The fence: runs `work` with the item locked if the lease is still the job's, and otherwise changes nothing. */
export function fenced<T>(
  ctx: Store,
  { job, lease }: LeasedJob,
  work: (tx: Tx, item: ItemRow, job: JobRow) => Promise<T>,
): Promise<T | 'stale'> {
  return transact(ctx, async (tx) => {
    const item = await lockItem(tx, job.item_id);
    const current = await tx.db
      .selectFrom('jobs')
      .selectAll()
      .where('id', '=', job.id)
      .where('lease_id', '=', lease.id)
      .executeTakeFirst();
    return current ? work(tx, item, current) : 'stale';
  });
}

export async function renewLeases(ctx: Store, workerId: number, leases: number[]): Promise<void> {
  if (leases.length === 0) return;
  await ctx.db
    .updateTable('jobs')
    .set({ state: 'running', lease_until: leaseEnd(ctx) })
    .where('worker_id', '=', workerId)
    .where('lease_id', '=', anyOf(leases))
    .execute();
}

/** After the controller itself was away, silence says nothing about the workers: each gets a full term to speak up. */
export async function extendAllLeases(ctx: Store): Promise<void> {
  await ctx.db
    .updateTable('jobs')
    .set({ state: 'running', lease_until: leaseEnd(ctx) })
    .where('lease_id', 'is not', null)
    .execute();
}

/** Offers the jobs of silent workers to others. The lease stays on the job, for a holder that returns in time. */
export async function lapseLeases(ctx: Store): Promise<void> {
  const lapsed = await ctx.db
    .updateTable('jobs')
    .set({ state: 'queued' })
    .where('lease_id', 'is not', null)
    .where('state', '=', 'running')
    .where('lease_until', '<', NOW)
    .returning('worker_id')
    .execute();
  for (const { worker_id } of lapsed) if (worker_id !== null) await noteLost(ctx, worker_id);
}
