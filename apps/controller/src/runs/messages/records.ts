import type { MessageRecord } from '@nightcrew/protocol';
import type { ItemRow } from '../../store/items.ts';
import { leasedJobsOn } from '../../store/lookup.ts';
import type { Store } from '../../store/store.ts';
import { activeTakeover } from '../../store/takeovers.ts';
import { type Item, isAuthoring, isFinished } from '../../workflow/item.ts';
import { hasAuthorJob } from '../../workflow/requests/stepping-in.ts';
import { takesMessages } from './messages.ts';

const MOST_SHOWN = 100;

export interface Wait {
  reason: string;
  soon: boolean;
}

export async function messageRecords(ctx: Store, row: ItemRow): Promise<MessageRecord[]> {
  const messages = await ctx.db
    .selectFrom('messages')
    .leftJoin('leases', 'leases.id', 'messages.lease_id')
    .select(['messages.id', 'at', 'actor', 'text', 'lease_id', 'ended_at'])
    .select((eb) => eb('result', 'is not', null).as('answered'))
    .where('messages.item_id', '=', row.id)
    .orderBy('messages.id', 'desc')
    .limit(MOST_SHOWN)
    .execute();
  if (messages.length === 0) return [];
  const { reason } = await whatMessagesWaitFor(ctx, row);
  return messages.reverse().map(({ id, at, actor, text, lease_id, ended_at, answered }) => {
    const said = { id, at: at.toISOString(), actor, text };
    if (lease_id === null) return { ...said, run: null, waitingFor: reason };
    if (answered || !ended_at) return { ...said, run: lease_id, waitingFor: null };
    return { ...said, run: null, waitingFor: `${reason} (run ${lease_id} had it, and ended without a result)` };
  });
}

export async function whatMessagesWaitFor(ctx: Store, { id, state }: ItemRow): Promise<Wait> {
  const later = (reason: string): Wait => ({ reason, soon: false });
  const takeover = await activeTakeover(ctx, id);
  if (takeover) return later(`${takeover.machine} to hand the item back`);
  const jobs = await leasedJobsOn(ctx.db, id).select(['kind', 'workers.id', 'name', 'profile']).execute();
  const worker = jobs.find(takesMessages);
  if (!worker) return later(nextJob(state));
  if (!worker.profile?.steerable) return later(`the next job: Nightcrew on ${worker.name} is too old to pass it on`);
  if (!ctx.presence.get(worker.id)) return later(`${worker.name} to answer again, or another worker`);
  return { reason: `the agent on ${worker.name} to take it`, soon: true };
}

function nextJob(item: Item): string {
  const isJudged = item.stage === 'review';
  if (hasAuthorJob(item) && !isJudged) return 'the job to start';
  if (isAuthoring(item)) return 'the job that follows this one';
  if (isFinished(item)) return 'the item to be reopened, since it ended first';
  return 'the next job. Retry or label the item to start one';
}
