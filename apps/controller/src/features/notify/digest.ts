import { DAY_MS, type Digest, describeDigest, summarizeDigest } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { COST_USD } from '../../runs/queue/costs.ts';
import { readCards } from '../../store/cards.ts';
import { itemName } from '../../store/items.ts';
import { notify } from '../../store/notices.ts';
import { readSetting, writeSetting } from '../../store/settings.ts';
import { type Store, transact } from '../../store/store.ts';
import { whyWaiting } from '../../workflow/notices.ts';

const MOST_ENTRIES = 100;
const DETAIL_CHARACTERS = 200;

/** What merged and what it cost from `since` until `until`, and what waits for a person now. */
export async function readDigest(ctx: Store, since: Date, until: Date): Promise<Digest> {
  // An item keeps only its latest pull request. Its history has every merge, with the time.
  const merges = await ctx.db
    .selectFrom('history')
    .innerJoin('items', 'items.id', 'history.item_id')
    .select(['repo_id', 'number', 'at', 'title', 'pull', sql<number>`(count(*) over ())::int`.as('total')])
    .where('at', '>', since)
    .where('at', '<=', until)
    .where('kind', '=', 'merged')
    .orderBy('history.id')
    .limit(MOST_ENTRIES)
    .execute();
  const merged = merges.map((row) => {
    const url = ctx.repos.of(row).urlOf('pull', row.pull);
    return { item: itemName(ctx, row), title: row.title, url, pull: row.pull, at: row.at.toISOString() };
  });
  const { found, total } = await readCards(ctx, 'human-or-held', DETAIL_CHARACTERS, MOST_ENTRIES);
  const waiting = found.map(({ card: { item, title, since, issue, pull, need }, row, lastNote }) => {
    const shown = pull?.open || !issue ? pull : null;
    const url = (shown ?? issue)?.url ?? '';
    return { item, title, url, pull: shown?.number ?? null, at: since, ...whyWaiting(row.state, need, lastNote) };
  });
  const cost = await ctx.db
    .selectFrom('leases')
    .select([COST_USD.as('usd'), sql<number>`count(*)::int`.as('runs')])
    .select(sql<number>`(count(*) - count(usage->>'costUsd'))::int`.as('runsWithoutCost'))
    .where('ended_at', '>', since)
    .where('ended_at', '<=', until)
    .where('prompt', 'is not', null)
    .executeTakeFirstOrThrow();
  const totals = { merged: merges[0]?.total ?? 0, waiting: total };
  return { since: since.toISOString(), until: until.toISOString(), merged, waiting, totals, cost };
}

/** Whether it is past `time` on a local day that has had no digest. */
export function isDigestDue(time: string, last: Date | null, now: Date): boolean {
  const [hours = 0, minutes = 0] = time.split(':').map(Number);
  const today = (hour: number, minute: number): number => new Date(now).setHours(hour, minute, 0, 0);
  return now.getTime() >= today(hours, minutes) && (last === null || last.getTime() < today(0, 0));
}

export async function sendDigestIfDue(ctx: Store, now: Date): Promise<void> {
  const { digestAt } = ctx.config.notify;
  if (!digestAt) return;
  const until = await readSetting(ctx.db, 'digestedUntil');
  const last = until ? new Date(until) : null;
  if (!isDigestDue(digestAt, last, now)) return;
  const digest = await readDigest(ctx, last ?? new Date(now.getTime() - DAY_MS), now);
  await transact(ctx, async (tx) => {
    await writeSetting(tx.db, 'digestedUntil', digest.until);
    const headline = `Nightcrew: ${summarizeDigest(digest)}`;
    await notify(tx, { event: 'digest', headline, text: describeDigest(digest), digest });
  });
}
