import { DAY_MS, HOUR_MS } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { fromNow } from '../../db/sql.ts';
import type { Store } from '../../store/store.ts';

export interface RunCounts {
  /** Runs that ended with a result. */
  finished: number;
  /** Runs that failed, were stopped or lost their worker. */
  unfinished: number;
}

/** The runs that ended in the last day, counted by machine and time. */
export interface Activity {
  from: string;
  stepMs: number;
  machines: { name: string; steps: RunCounts[] }[];
  costUsd: number | null;
}

/** One more than fills a day, since the last step has only begun. */
const STEPS = 25;
/** A fleet that began a moment ago gets a finer scale than hours. */
const FINER_STEPS_MS = [5000, 30_000, 2 * 60_000, 10 * 60_000];

/** Each machine in `fleet` has a row, as has any machine that worked and was then revoked. */
export async function readActivity({ db }: Store, fleet: { name: string }[]): Promise<Activity> {
  const lastDay = db.selectFrom('leases').where('ended_at', '>', fromNow(-DAY_MS));
  const { first, now, costUsd } = await lastDay
    .select([sql<Date | null>`min(ended_at)`.as('first'), sql<Date>`now()`.as('now')])
    .select(sql<number | null>`sum((usage->>'costUsd')::float8)`.as('costUsd'))
    .executeTakeFirstOrThrow();
  const spanMs = first ? now.getTime() - first.getTime() : DAY_MS;
  const stepMs = FINER_STEPS_MS.find((step) => spanMs <= step * (STEPS - 1)) ?? HOUR_MS;
  const fromMs = (Math.floor(now.getTime() / stepMs) - STEPS + 1) * stepMs;

  const rows = await lastDay
    .innerJoin('workers', 'workers.id', 'leases.worker_id')
    .select('workers.name')
    .select(
      sql<number>`floor((extract(epoch from ended_at) * 1000 - ${fromMs}::float8) / ${stepMs}::int)::int`.as('step'),
    )
    .select(sql<number>`count(result)::int`.as('finished'))
    .select(sql<number>`(count(*) - count(result))::int`.as('unfinished'))
    .groupBy(['workers.name', 'step'])
    .orderBy('workers.name')
    .execute();
  const machines = [...new Set([...fleet, ...rows].map(({ name }) => name))].map((name) => ({
    name,
    steps: Array.from({ length: STEPS }, (_, step): RunCounts => {
      const row = rows.find((candidate) => candidate.step === step && candidate.name === name);
      return { finished: row?.finished ?? 0, unfinished: row?.unfinished ?? 0 };
    }),
  }));
  return { from: new Date(fromMs).toISOString(), stepMs, costUsd, machines };
}
