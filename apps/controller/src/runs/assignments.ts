import { type Assignments, formatItem } from '@nightcrew/protocol';
import { sql } from 'kysely';
import type { Store } from '../store/store.ts';
import { IS_TAKEN_OVER } from '../store/takeovers.ts';
import { messagesFor } from './messages/messages.ts';

const HAS_MESSAGES = sql<boolean>`exists (select from messages where item_id = jobs.item_id and lease_id is null)`;

/** A worker's leases, the messages for their agents, and the leases that it must give up to a person. */
export async function assignmentsOf(ctx: Store, workerId: number): Promise<Assignments> {
  const rows = await ctx.db
    .selectFrom('jobs')
    .innerJoin('leases', 'leases.id', 'jobs.lease_id')
    .innerJoin('items', 'items.id', 'jobs.item_id')
    .select(['leases.id', 'leases.agent', 'jobs.item_id', 'jobs.stage', 'items.repo_id', 'items.number'])
    .select([IS_TAKEN_OVER.as('isTakenOver'), HAS_MESSAGES.as('hasMessages')])
    .where('jobs.worker_id', '=', workerId)
    .where('jobs.lease_id', 'is not', null)
    .orderBy('leases.id')
    .execute();
  const leases = rows.map(({ id, agent, stage, item_id, repo_id, number }) => {
    return { id, itemId: item_id, item: formatItem(ctx.repos.get(repo_id).name, number), stage, agent };
  });
  return {
    leases,
    messages: rows.some(({ hasMessages }) => hasMessages) ? await messagesFor(ctx, leases) : [],
    release: rows.filter(({ isTakenOver }) => isTakenOver).map(({ id }) => id),
  };
}
