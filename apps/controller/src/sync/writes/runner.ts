import type { Loop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import { anyOf } from '../../db/sql.ts';
import { DUE, delayAfter, isFinal, LINES_AT_ONCE, startLines } from '../../outbox/lines.ts';
import { addNote, applyEvents, itemName, lockItem, readItem } from '../../store/items.ts';
import type { Row } from '../../store/schema.ts';
import { type Store, transact } from '../../store/store.ts';
import type { GitHubWrite } from '../../workflow/effects.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import type { SyncDeps } from '../deps.ts';
import { ensureClosed, ensureComment } from './comment.ts';
import type { Sender } from './entry.ts';
import { ensureLabel } from './label.ts';
import { ensureBranchRetired, ensureDequeued, ensureMerged, ensureReceipt, ensureRetargeted } from './merge.ts';
import { ensurePull } from './pull.ts';
import { ensurePushed } from './push.ts';
import { ensureReply, ensureReview, sendInspection } from './review.ts';
import { ensureSplit } from './split.ts';

const SENDERS: { [Kind in GitHubWrite['kind']]: Sender<Kind> } = {
  label: ensureLabel,
  comment: ensureComment,
  push: ensurePushed,
  'open-pull': ensurePull,
  'close-issue': ensureClosed,
  review: ensureReview,
  reply: ensureReply,
  inspect: sendInspection,
  merge: ensureMerged,
  dequeue: ensureDequeued,
  split: ensureSplit,
  retarget: ensureRetargeted,
  receipt: ensureReceipt,
  'retire-branch': ensureBranchRetired,
};

/** Sends what the workflow has asked for, in order within an item. */
export function startOutbox(ctx: SyncDeps): Loop {
  return startLines<number, Row<'outbox'>>(ctx, {
    signal: 'outbox',
    heads: (busy) => headsOfLine(ctx, busy),
    lineOf: (row) => row.item_id,
    send: (row, stopping) => sendOne(ctx, row, stopping),
  });
}

function headsOfLine({ db, repos }: Store, busy: number[]): Promise<(Row<'outbox'> & { due: boolean })[]> {
  const firsts = db
    .selectFrom('outbox')
    .select(({ fn }) => fn.min('id').as('id'))
    .groupBy('item_id');
  return db
    .selectFrom('outbox')
    .innerJoin('items', 'items.id', 'outbox.item_id')
    .selectAll('outbox')
    .select(DUE)
    .where('outbox.id', 'in', firsts)
    .where('repo_id', '=', anyOf(repos.watched.map(({ id }) => id)))
    .where(({ not, eb }) => not(eb('item_id', '=', anyOf(busy))))
    .orderBy('due', 'desc')
    .orderBy('outbox.id')
    .limit(LINES_AT_ONCE)
    .execute();
}

async function sendOne(ctx: SyncDeps, row: Row<'outbox'>, stopping: AbortSignal): Promise<void> {
  const { id, nonce, write, tries } = row;
  await ctx.db
    .updateTable('outbox')
    .set({ tries: tries + 1 })
    .where('id', '=', id)
    .execute();
  const item = await readItem(ctx.db, row.item_id);
  const entry = { id, nonce, write, isRepeat: tries > 0, item, repo: ctx.repos.get(item.repo_id) };
  let events: ItemEvent[] = [];
  let refusal: string | null = null;
  try {
    events = await (SENDERS[write.kind] as Sender<GitHubWrite['kind']>)(ctx, entry);
  } catch (error) {
    if (stopping.aborted) return;
    if (!isFinal(error, row.failures)) return postpone(ctx, row, itemName(ctx, item), error);
    refusal = ctx.scrub(messageOf(error));
  }
  await transact(ctx, async (tx) => {
    const locked = await lockItem(tx, item.id);
    await tx.db.deleteFrom('outbox').where('id', '=', id).execute();
    if (refusal) await addNote(tx, locked, `A ${write.kind} write was given up: ${refusal}`);
    if (refusal) events = eventsOfRefusal(write, refusal);
    if (events.length > 0) await applyEvents(tx, locked, events);
    else tx.afterCommit(() => tx.signals.emit('item', item.id));
  });
}

function eventsOfRefusal(write: GitHubWrite, detail: string): ItemEvent[] {
  if (write.kind === 'split') return [{ type: 'split-refused', detail }];
  if (write.kind === 'merge') return [{ type: 'merge-tried', outcome: { did: 'fail', detail } }];
  const publishes = write.kind === 'push' || write.kind === 'open-pull';
  return publishes ? [{ type: 'push-rejected', head: write.head, rejection: { why: 'refused', detail } }] : [];
}

async function postpone(ctx: Store, row: Row<'outbox'>, item: string, error: unknown): Promise<void> {
  const { id, tries, write } = row;
  const { until, reason, failures } = delayAfter(ctx, error, row);
  if (tries === 0) ctx.log.warn({ item, write: write.kind, reason }, 'a write to GitHub must wait');
  await ctx.db
    .updateTable('outbox')
    .set({ not_before: until, waiting_for: reason, failures })
    .where('id', '=', id)
    .execute();
}
