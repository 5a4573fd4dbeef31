import { addUsage, type ItemHistory, NO_USAGE, type RunRecord, UserError } from '@nightcrew/protocol';
import { type ItemRow, itemName } from '../store/items.ts';
import { runsOn } from '../store/lookup.ts';
import type { Store } from '../store/store.ts';
import { takeoverRecord } from '../store/takeovers.ts';
import { messageRecords } from './messages/records.ts';

export async function historyOf(ctx: Store, row: ItemRow): Promise<ItemHistory> {
  const events = await ctx.db.selectFrom('history').selectAll().where('item_id', '=', row.id).orderBy('id').execute();
  const runs = await runsOf(ctx, row.id);
  return {
    item: itemName(ctx, row),
    title: row.state.title,
    pullRequest: row.state.pull?.number ?? null,
    ledger: row.state.ledger,
    events: events.map(({ at, actor, text }) => ({ at: at.toISOString(), actor, text })),
    runs,
    messages: await messageRecords(ctx, row),
    takeover: await takeoverRecord(ctx, row.id),
    usage: runs.map((run) => run.usage).reduce(addUsage, NO_USAGE),
  };
}

async function runsOf({ db }: Store, itemId: number): Promise<RunRecord[]> {
  const rows = await runsOn(db, itemId)
    .innerJoin('workers', 'workers.id', 'leases.worker_id')
    .select(['leases.id', 'jobs.stage', 'workers.name as worker', 'leases.agent'])
    .select(['started_at', 'ended_at', 'ending', 'result', 'problem', 'usage'])
    .orderBy('leases.id')
    .execute();
  return rows.map(({ started_at, ended_at, ending, usage, ...run }) => ({
    ...run,
    startedAt: started_at.toISOString(),
    endedAt: ended_at?.toISOString() ?? null,
    ending: ending ?? 'running',
    usage: usage ?? NO_USAGE,
  }));
}

/** The prompt of one run, or of the latest that had one. */
export async function promptOf(ctx: Store, row: ItemRow, run?: number | null): Promise<string> {
  const lease = await ctx.db
    .selectFrom('leases')
    .select('prompt')
    .where('item_id', '=', row.id)
    .where('prompt', 'is not', null)
    .$if(Boolean(run), (query) => query.where('id', '=', run ?? 0))
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (lease?.prompt) return lease.prompt;
  throw new UserError(`${itemName(ctx, row)} has no prompt${run ? ` for run ${run}` : ''}. "history" lists its runs.`);
}
