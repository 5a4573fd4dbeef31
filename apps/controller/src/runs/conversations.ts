import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { formatBytes, LIMITS } from '@nightcrew/protocol';
import { receive } from '../store/files.ts';
import { readItem } from '../store/items.ts';
import { isReviewer } from '../store/jobs.ts';
import { fenced, type LeasedJob } from '../store/leases.ts';
import type { FileStore, Store } from '../store/store.ts';

// A conversation must resume unchanged, so it is stored whole and unredacted: in a private file, served only to the
// lease or take-over that continues it. It outlasts a merge, so that its agent can still be asked why.

export function conversationFile({ dir }: FileStore, { item_id, agent }: { item_id: number; agent: string }): string {
  return join(dir, 'conversations', `${item_id}-${Buffer.from(agent).toString('hex').slice(0, 200)}`);
}

/** The lease that stored the conversation that this one continues. Reviewers and steps start afresh. */
export async function conversationSource({ db }: Store, { job, lease }: LeasedJob): Promise<number | null> {
  if (isReviewer(job)) return null;
  const stored = await db
    .selectFrom('conversations')
    .innerJoin('leases', 'leases.id', 'conversations.lease_id')
    .select(['lease_id', 'job_id', 'handed_back_for_lease'])
    .where('conversations.item_id', '=', lease.item_id)
    .where('conversations.agent', '=', lease.agent)
    .executeTakeFirst();
  if (!stored) return null;
  const { state } = await readItem(db, job.item_id);
  if (state.role?.isStep && stored.job_id !== job.id) return null;
  // A worker that has the conversation as that lease left it lacks what a person has added since.
  return Math.max(stored.lease_id, stored.handed_back_for_lease);
}

/** Records that a lease's upload is now its agent's conversation. `keep` puts the file in place. */
export function keepConversation(ctx: Store, leased: LeasedJob, keep: () => Promise<void>): Promise<unknown> {
  const { id: lease_id, item_id, agent } = leased.lease;
  return fenced(ctx, leased, async ({ db }) => {
    await db
      .insertInto('conversations')
      .values({ item_id, agent, lease_id })
      .onConflict((conflict) => conflict.columns(['item_id', 'agent']).doUpdateSet({ lease_id }))
      .execute();
    await keep();
  });
}

export function receiveConversation<T>(
  file: string,
  body: Readable,
  settle: (keep: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const bytes = LIMITS.conversationBytes;
  return receive(file, body, { bytes, refusal: `A conversation may hold ${formatBytes(bytes)}.` }, settle);
}
