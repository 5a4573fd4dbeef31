import { sql } from 'kysely';
import { anyOf, NOW } from '../../db/sql.ts';
import { pausedAccounts } from '../../store/accounts.ts';
import { BEST_FIRST, IS_QUEUED, type JobRow } from '../../store/jobs.ts';
import { readSetting } from '../../store/settings.ts';
import type { Store } from '../../store/store.ts';
import { IS_TAKEN_OVER } from '../../store/takeovers.ts';
import type { Fleet, Need, WorkerProfile } from '../../workflow/placement.ts';
import { dailyCapWait } from './costs.ts';

// The fleet and the queue, as placement needs them.

export async function readFleet(ctx: Store): Promise<Fleet> {
  const { db, presence, repos } = ctx;
  const online = new Map(presence.online.map((worker) => [worker.id, worker]));
  const [jobs, workers, paused = false, capped, limits] = await Promise.all([
    db
      .selectFrom('jobs')
      .select(['worker_id', 'repo_id'])
      .where('lease_id', 'is not', null)
      .where(sql<boolean>`state = 'running'`)
      .execute(),
    db
      .selectFrom('workers')
      .select(['id', 'name', 'draining', 'slots'])
      // Most of a row is its profile, and those of online workers are in memory.
      .select(sql<WorkerProfile | null>`case when not id = ${anyOf([...online.keys()])} then profile end`.as('profile'))
      .where('revoked', '=', false)
      .orderBy('name')
      .execute(),
    readSetting(db, 'paused'),
    dailyCapWait(ctx),
    pausedAccounts(db),
  ]);
  const [byRepo, byWorker] = [tally(jobs.map((job) => job.repo_id)), tally(jobs.map((job) => job.worker_id))];
  const running = new Map(repos.watched.map(({ id, config }) => [config.name, byRepo.get(id) ?? 0]));
  const fleet: Fleet = { paused, capped, limits, running, workers: [], offline: [] };
  for (const { id, name, draining, slots, profile: stored } of workers) {
    const present = online.get(id);
    const own = present?.profile ?? stored;
    if (!own) continue;
    const profile = slots === null ? own : { ...own, slots };
    const freeSlots = profile.slots - (byWorker.get(id) ?? 0);
    if (present) fleet.workers.push({ id, name, draining, profile, freeSlots, worktrees: present.worktrees });
    else fleet.offline.push({ id, name, draining, profile });
  }
  return fleet;
}

function tally<T>(values: T[]): Map<T, number> {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

export function needOf(ctx: Store, job: Pick<JobRow, 'repo_id' | 'agent' | 'avoid_vendors' | 'tags'>): Need {
  const { config, name } = ctx.repos.get(job.repo_id);
  const repo = { ...config, requiredTags: [...config.requiredTags, ...job.tags] };
  return { repo, currentName: name, agent: job.agent, avoidVendors: job.avoid_vendors };
}

/** Jobs with the same key need the same of a worker, so a queue of any length takes few decisions. */
export const NEED_KEY = sql<string>`concat(jobs.repo_id, jobs.avoid_vendors, jobs.tags, jobs.agent)`;
export const IS_DUE = sql<boolean>`${IS_QUEUED} and not ${IS_TAKEN_OVER} and (jobs.not_before is null or jobs.not_before <= ${NOW})`;

export interface Waiting {
  key: string;
  need: Need;
}

/** What the job at the front of the queue asks for, if any is due. */
export async function firstNeed(ctx: Store): Promise<Need | undefined> {
  const job = await ctx.db
    .selectFrom('jobs')
    .select(['repo_id', 'agent', 'avoid_vendors', 'tags'])
    .where(IS_DUE)
    .orderBy(BEST_FIRST)
    .limit(sql.lit(1))
    .executeTakeFirst();
  return job && needOf(ctx, job);
}

/** The distinct needs of the jobs that could start now. */
export async function waitingNeeds(ctx: Store): Promise<Waiting[]> {
  const rows = await ctx.db
    .selectFrom('jobs')
    .select(['repo_id', 'agent', 'avoid_vendors', 'tags', NEED_KEY.as('key')])
    .where(IS_DUE)
    .groupBy(['repo_id', 'agent', 'avoid_vendors', 'tags'])
    .execute();
  return rows
    .filter(({ repo_id }) => ctx.repos.get(repo_id).runsJobs)
    .map((row) => ({ key: row.key, need: needOf(ctx, row) }));
}
