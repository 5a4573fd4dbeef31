import type { Digest } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { cardsOf, SINCE } from '../../store/cards.ts';
import { itemName } from '../../store/items.ts';
import type { Store } from '../../store/store.ts';
import { isExplainedByJob, NEED_WORDS } from '../../workflow/notices/happenings.ts';

const MOST_ENTRIES = 100;
const DETAIL_CHARACTERS = 200;

const TOTAL = sql<number>`(count(*) over ())::int`.as('total');

/** What merged and what it cost from `since` until `until`, and what waits for a person now. */
export async function readDigest(ctx: Store, since: Date, until: Date): Promise<Digest> {
  const [merged, mergedTotal] = await readMerged(ctx, since, until);
  const [waiting, waitingTotal] = await readWaiting(ctx);
  const cost = await ctx.db
    .selectFrom('leases')
    .select([
      sql<number>`coalesce(sum((usage->>'costUsd')::numeric), 0)::float8`.as('usd'),
      sql<number>`count(*)::int`.as('runs'),
      sql<number>`(count(*) - count(usage->>'costUsd'))::int`.as('runsWithoutCost'),
    ])
    .where('ended_at', '>', since)
    .where('ended_at', '<=', until)
    .where('prompt', 'is not', null)
    .executeTakeFirstOrThrow();
  const totals = { merged: mergedTotal, waiting: waitingTotal };
  return { since: since.toISOString(), until: until.toISOString(), merged, waiting, totals, cost };
}

async function readMerged(ctx: Store, since: Date, until: Date): Promise<[Digest['merged'], number]> {
  // An item keeps only its latest pull request. Its history has every merge, with the time.
  const rows = await ctx.db
    .selectFrom('history')
    .innerJoin('items', 'items.id', 'history.item_id')
    .select(['repo_id', 'number', 'at', 'title', 'pull', TOTAL])
    .where('at', '>', since)
    .where('at', '<=', until)
    .where('kind', '=', 'merged')
    .orderBy('history.id')
    .limit(MOST_ENTRIES)
    .execute();
  const entries = rows.map((row) => ({
    item: itemName(ctx, row),
    title: row.title,
    url: ctx.repos.of(row).urlOf('pull', row.pull),
    at: row.at.toISOString(),
  }));
  return [entries, rows[0]?.total ?? 0];
}

async function readWaiting(ctx: Store): Promise<[Digest['waiting'], number]> {
  const lastNote = sql<string | null>`(select left(text, ${DETAIL_CHARACTERS}::int) from history
    where item_id = items.id order by id desc limit 1)`;
  const rows = await ctx.db
    .selectFrom('items')
    .selectAll()
    .select([SINCE, TOTAL, lastNote.as('note')])
    .where('phase', '=', 'human')
    .orderBy('since', 'desc')
    .orderBy('id')
    .limit(MOST_ENTRIES)
    .execute();
  const cards = await cardsOf(ctx, rows, DETAIL_CHARACTERS);
  const entries = cards.map(({ item, title, since, issue, pull, need }, at) => {
    const reason = need?.kind ?? 'other';
    const detail = (isExplainedByJob(reason) ? need?.detail : rows[at]?.note) ?? null;
    const url = (pull?.open ? pull : (issue ?? pull))?.url ?? '';
    return { item, title, url, at: since, reason, why: NEED_WORDS[reason], detail };
  });
  return [entries, rows[0]?.total ?? 0];
}
