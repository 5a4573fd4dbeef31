import type { Loop } from '@nightcrew/host';
import { type Edit, messageOf } from '@nightcrew/protocol';
import { anyOf, NOW } from '../../../db/sql.ts';
import { DUE, delayAfter, isFinal, LINES_AT_ONCE, startLines } from '../../../outbox/lines.ts';
import type { EditRow } from '../../../store/edits.ts';
import { addNote, lockItem } from '../../../store/items.ts';
import { type Store, transact } from '../../../store/store.ts';
import { findSubject, refresh } from '../../../sync/ingest.ts';
import type { BoardDeps } from '../deps.ts';
import { refreshEntry } from '../lookup.ts';
import { findTarget, type Target } from '../target.ts';
import type { EditSender } from './attempt.ts';
import { sendAssignees, sendMilestone, sendProjectField, sendState, sendTitle } from './fields.ts';
import { sendFlow, sendLabels } from './labels.ts';
import { sendMerge } from './merge.ts';
import { sendComment, sendNewIssue } from './texts.ts';

const SENDERS: { [Kind in Edit['kind']]: EditSender<Kind> } = {
  labels: sendLabels,
  flow: sendFlow,
  milestone: sendMilestone,
  status: sendProjectField,
  iteration: sendProjectField,
  assignees: sendAssignees,
  title: sendTitle,
  state: sendState,
  comment: sendComment,
  create: sendNewIssue,
  merge: sendMerge,
};

/** Sends people's edits, in order within an entry. They have lines of their own, so the workflow's queue is not ahead of them. */
export function startEditing(ctx: BoardDeps): Loop {
  return startLines<string, EditRow>(ctx, {
    signal: 'edits',
    heads: (busy) => headsOfLine(ctx, busy),
    lineOf: (row) => row.key,
    send: (row, stopping) => sendOne(ctx, row, stopping),
  });
}

function headsOfLine({ db }: Store, busy: string[]): Promise<(EditRow & { due: boolean })[]> {
  const firsts = db
    .selectFrom('edits')
    .select(({ fn }) => fn.min('id').as('id'))
    .where('settled_at', 'is', null)
    .groupBy('key');
  return db
    .selectFrom('edits')
    .selectAll()
    .select(DUE)
    .where('id', 'in', firsts)
    .where(({ not, eb }) => not(eb('key', '=', anyOf(busy))))
    .orderBy('due', 'desc')
    .orderBy('id')
    .limit(LINES_AT_ONCE)
    .execute();
}

async function sendOne(ctx: BoardDeps, row: EditRow, stopping: AbortSignal): Promise<void> {
  const { id, key, edit, actor, tries } = row;
  const change = ctx.db.updateTable('edits').where('id', '=', id);
  await change.set({ tries: tries + 1 }).execute();
  let target: Target | null = null;
  let ending: Pick<EditRow, 'state' | 'note'>;
  try {
    target = findTarget(ctx, key);
    const send = SENDERS[edit.kind] as EditSender<Edit['kind']>;
    ending = { state: 'done', note: await send(ctx, { ...target, row, edit, isRepeat: tries > 0 }) };
  } catch (error) {
    if (stopping.aborted) return;
    if (!isFinal(error, row.failures)) {
      const { until, reason, failures } = delayAfter(ctx, error, row);
      await change.set({ not_before: until, note: reason, failures }).execute();
      return void ctx.signals.emit('edits');
    }
    ending = { state: 'refused', note: ctx.scrub(messageOf(error)).replace(/\.?$/, '.') };
  }
  if (target) await readBack(ctx, row, target);
  await transact(ctx, async (tx) => {
    await tx.db
      .updateTable('edits')
      .set({ ...ending, settled_at: NOW })
      .where('id', '=', id)
      .execute();
    const words = ending.state === 'done' && wordsFor(edit, target?.number ?? 0);
    const subject = words && target?.repo && (await findSubject(tx.db, target.repo, target.number));
    if (words && subject) await addNote(tx, await lockItem(tx, subject.item_id), words, actor);
  });
  ctx.log.info(
    { entry: key, edit: edit.kind, by: actor, reason: ending.note ?? undefined },
    `an edit was ${ending.state}`,
  );
  ctx.signals.emit('edits');
}

/** Lets the workflow and the board see the result before the edit counts as settled. The polls make up for a failure. */
async function readBack(ctx: BoardDeps, { id, key, edit }: EditRow, { repo }: Target): Promise<void> {
  const { created } = await ctx.db.selectFrom('edits').select('created').where('id', '=', id).executeTakeFirstOrThrow();
  const entry = created ?? key;
  const number = Number(entry.split('#')[1]);
  if (!number) return;
  const concernsWorkflow = ['labels', 'flow', 'state', 'create', 'merge'].includes(edit.kind);
  const readings = [refreshEntry(ctx, entry), repo && concernsWorkflow && refresh(ctx, repo, number)];
  for (const reading of await Promise.allSettled(readings)) {
    if (reading.status === 'rejected') ctx.log.debug({ entry, reason: messageOf(reading.reason) }, 'not read back');
  }
}

/** For an item's history, which has the labels' effects already. */
function wordsFor(edit: Edit, number: number): string | null {
  if (edit.kind === 'merge') return `Asked to merge #${number} at ${edit.head.slice(0, 7)}`;
  if (edit.kind === 'state') return `${edit.state === 'open' ? 'Reopened' : 'Closed'} #${number}`;
  return null;
}
