import { atMost } from '@nightcrew/host';
import { clip, MESSAGE_BYTES, messageOf } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { readItem } from '../../store/items.ts';
import { type Claimed, fenced, findHeld, type Held } from '../../store/leases.ts';
import type { Store } from '../../store/store.ts';
import type { SyncDeps } from '../../sync/deps.ts';
import { discussionOf } from '../../sync/discussion.ts';
import type { PollSource, PollSpec } from '../../sync/poller.ts';
import type { Remark } from '../../workflow/events.ts';
import { storeMessage, takesMessages } from './messages.ts';
import { commentKey } from './prompted.ts';

/** A multiple of the poll interval. */
const PACE = 5;
/** An issue has one list of comments, and a pull request three. */
const PULL_LISTS = 3;
const LAST_READ_MS = 10_000;

/** Reads the comments of each item whose agent is at work, and of no other. */
export function commentPolls(ctx: SyncDeps): PollSource {
  let polls: Promise<PollSpec[]> | null = null;
  const forget = (): void => {
    polls = null;
  };
  ctx.signals.on('leases', forget);
  return () => {
    polls ??= listPolls(ctx).catch((error: unknown) => {
      forget();
      throw error;
    });
    return polls;
  };
}

async function listPolls(ctx: SyncDeps): Promise<PollSpec[]> {
  const jobs = await ctx.db
    .selectFrom('jobs')
    .innerJoin('items', 'items.id', 'jobs.item_id')
    .innerJoin('leases', 'leases.id', 'jobs.lease_id')
    .innerJoin('workers', 'workers.id', 'leases.worker_id')
    .select(['jobs.item_id', 'jobs.repo_id', 'stage', 'leases.id as lease', 'workers.id', 'workers.name'])
    .select(sql<boolean>`items.state->>'pull' is not null`.as('hasPull'))
    .execute();
  const everyMs = ctx.config.github.pollSeconds * 1000 * PACE;
  return jobs
    .filter(({ stage, repo_id }) => takesMessages(stage) && ctx.repos.get(repo_id).watched)
    .map(({ item_id, repo_id, lease, id, name, hasPull }) => ({
      key: `item ${item_id} comments ${lease}`,
      repo: ctx.repos.get(repo_id),
      budget: ctx.repos.get(repo_id).forge.budget,
      urgent: false,
      everyMs,
      firstInMs: everyMs,
      cost: hasPull ? 1 + PULL_LISTS : 1,
      run: () => pollComments(ctx, { worker: { id, name }, lease }),
    }));
}

async function pollComments(ctx: SyncDeps, claimed: Claimed): Promise<void> {
  const held = await findHeld(ctx, claimed);
  // Once the lease has lapsed, nobody listens.
  if (held?.job.state === 'running') await takeInComments(ctx, held);
}

/** Reads what was written since the last poll, as a job ends. A result waits only briefly for GitHub, and never fails for it. */
export async function takeInLastComments(ctx: SyncDeps, held: Held): Promise<void> {
  const reading = takeInComments(ctx, held).catch((error: unknown) =>
    ctx.log.warn({ reason: messageOf(error) }, "a job's last comments could not be read"),
  );
  await atMost(LAST_READ_MS, reading);
}

async function takeInComments(ctx: SyncDeps, held: Held): Promise<void> {
  // A lease with no prompt yet will get the comments in its prompt. A reviewer's lease takes no messages.
  if (!(await promptedComments(ctx, held))) return;
  const { state, repo_id } = await readItem(ctx.db, held.job.item_id);
  const discussion = await discussionOf(ctx, ctx.repos.get(repo_id), state);
  const spoken = discussion.filter(({ ours, body, verdict }) => !ours && body.trim() && verdict !== 'PENDING');
  if (spoken.length === 0) return;
  await fenced(ctx, held, async (tx, item) => {
    const prompted = await promptedComments(tx, held);
    for (const remark of spoken) {
      const comment = commentKey(remark);
      if (prompted?.includes(comment)) continue;
      await storeMessage(tx, { item_id: item.id, actor: remark.author ?? 'ghost', text: textOf(remark), comment });
    }
  });
}

async function promptedComments({ db }: Store, { lease }: Held): Promise<string[] | undefined> {
  const row = await db
    .selectFrom('prompted_comments')
    .select('comments')
    .where('lease_id', '=', lease.id)
    .executeTakeFirst();
  return row?.comments;
}

function textOf({ place, body }: Remark): string {
  const where = place ? `At ${place.path}${place.line ? ` line ${place.line}` : ''}:\n` : '';
  return clip(where + body, MESSAGE_BYTES);
}
