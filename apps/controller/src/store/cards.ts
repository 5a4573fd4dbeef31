import { sql } from 'kysely';
import { anyOf } from '../db/sql.ts';
import type { Subject } from '../workflow/item.ts';
import { type LastJob, type PersonNeed, personNeedOf } from '../workflow/need.ts';
import { COMMAND_IGNORED } from '../workflow/requests/commands.ts';
import { type ItemRow, itemName, policyFor } from './items.ts';
import type { Store } from './store.ts';

export interface GitHubLink {
  number: number;
  open: boolean;
  url: string;
}

/** An item, as every view introduces it. */
export interface Card {
  item: string;
  title: string;
  phase: string;
  since: string;
  issue: GitHubLink | null;
  pull: GitHubLink | null;
  /** Null unless it is a person's turn. */
  need: PersonNeed | null;
}

interface Found {
  row: ItemRow;
  card: Card;
  /** The start of the latest line of its history. */
  lastNote: string | null;
}

/**
 * The cards of some items, or of those that wait for a person, latest news first. `detailLength` is the most of an
 * agent's words that a card carries, and `total` also counts those beyond `most`.
 */
export async function readCards(
  ctx: Store,
  which: number[] | 'human' | 'human-or-held',
  detailLength: number,
  most?: number,
): Promise<{ found: Found[]; total: number }> {
  // An ignored command changes nothing, and anyone can write one.
  const latest = sql`from history where item_id = items.id and not starts_with(text, ${COMMAND_IGNORED})
    order by id desc limit 1`;
  const rows = await ctx.db
    .selectFrom('items')
    .selectAll()
    // The row itself is also updated by things that are no news, such as a new label.
    .select(sql<Date>`coalesce((select at ${latest}), updated_at)`.as('since'))
    .select(sql<string | null>`(select left(text, ${detailLength}::int) ${latest})`.as('lastNote'))
    .select(sql<number>`(count(*) over ())::int`.as('total'))
    .where((eb) => {
      if (Array.isArray(which)) return eb('id', '=', anyOf(which));
      const heldMerge = sql<boolean>`(phase = 'merging' and state->'merge'->>'step' = 'held')`;
      return eb.or([eb('phase', '=', 'human'), ...(which === 'human' ? [] : [heldMerge])]);
    })
    .orderBy(sql`since desc, id`)
    .limit(most ?? null)
    .execute();
  const lastJobs = await lastJobsOf(ctx, rows, detailLength);
  const found = rows.map((row) => {
    const link = (kind: 'issues' | 'pull', subject: Subject | null): GitHubLink | null =>
      subject && { number: subject.number, open: subject.open, url: ctx.repos.of(row).urlOf(kind, subject.number) };
    const { title, phase, issue, pull } = row.state;
    const need =
      phase === 'human'
        ? personNeedOf(row.state, lastJobs.get(row.id) ?? null, policyFor(ctx, ctx.repos.of(row)))
        : null;
    const card = {
      item: itemName(ctx, row),
      title,
      phase,
      since: row.since.toISOString(),
      issue: link('issues', issue),
      pull: link('pull', pull),
      need: need && { ...need, detail: need.detail?.slice(0, detailLength) ?? null },
    };
    return { row, card, lastNote: row.lastNote };
  });
  return { found, total: rows[0]?.total ?? 0 };
}

async function lastJobsOf({ db }: Store, rows: ItemRow[], length: number): Promise<Map<number, LastJob>> {
  const jobs = await db
    .selectFrom('jobs')
    .leftJoin('leases', (join) => join.onRef('leases.item_id', '=', 'jobs.item_id').onRef('job_id', '=', 'jobs.id'))
    .distinctOn('jobs.item_id')
    .select(['jobs.item_id', 'jobs.stage', 'jobs.state', 'leases.ending'])
    .select(sql<string | null>`left(coalesce(leases.problem, leases.result->>'body'), ${length}::int)`.as('words'))
    .where('jobs.item_id', '=', anyOf(rows.map((row) => row.id)))
    .orderBy('jobs.item_id')
    .orderBy('jobs.id', 'desc')
    .orderBy('leases.id', 'desc')
    .execute();
  return new Map(jobs.map((job) => [job.item_id, job]));
}
