import { type Edit, UserError } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { json } from '../../../db/sql.ts';
import { requestKindOf } from '../../../sync/translate.ts';
import type { BoardDeps } from '../deps.ts';
import { readDesign } from '../design.ts';
import { checkMerge } from './merge.ts';
import { postOnce } from './posts.ts';
import type { Attempt } from './store.ts';

type AnyAttempt = Attempt<Edit['kind']>;

/** Makes sure that an edit would do what the person saw, and then posts the reply that goes with it. */
export async function leadUpTo(ctx: BoardDeps, attempt: AnyAttempt): Promise<void> {
  const { edit, row } = attempt;
  // An earlier try got past this point, and its label may have started the work.
  if (row.after_event !== null) return;
  if (actsOnReplies(ctx, edit)) await requireEarlierReplies(ctx, attempt);
  if (edit.kind === 'flow' && edit.design !== undefined) await requireDesign(ctx, attempt, edit.design);
  if (!('reply' in edit) || !edit.reply) return;
  if (edit.kind === 'merge') await checkMerge(ctx, { ...attempt, edit });
  await postOnce(attempt, edit.reply);
  // If the rest is refused, the page must not give the text back as unsent.
  const rest = json({ ...edit, reply: undefined });
  await ctx.db.updateTable('edits').set({ edit: rest }).where('id', '=', row.id).execute();
}

/** Whether it asks for work or merges. A stop is never held up. */
function actsOnReplies({ config }: BoardDeps, edit: Edit): boolean {
  const added = edit.kind === 'flow' ? [edit.label ?? ''] : edit.kind === 'labels' ? edit.add : [];
  return (
    edit.kind === 'merge' ||
    edit.kind === 'review' ||
    added.some((label) => requestKindOf(label, config.labels) !== null)
  );
}

/** A reply that was still on its way when the person acted is part of what they meant. */
async function requireEarlierReplies({ db }: BoardDeps, { row }: AnyAttempt): Promise<void> {
  const lost = await db
    .selectFrom('edits')
    .select('id')
    .where('key', '=', row.key)
    .where('id', '<', row.id)
    .where('state', '=', 'refused')
    .where('settled_at', '>', row.at)
    .where(sql<boolean>`(edit->>'kind' in ('comment', 'review') or edit->>'reply' is not null)`)
    .executeTakeFirst();
  if (lost) throw new UserError('The reply that was sent before it was not posted');
}

async function requireDesign(ctx: BoardDeps, attempt: AnyAttempt, shown: string | null): Promise<void> {
  if (shown === null) {
    if (await readDesign(ctx, attempt, []))
      throw new UserError('That would build a design which was not shown. Read it first');
    return;
  }
  const design = await readDesign(ctx, attempt, await attempt.api.issues.comments(attempt.number));
  if (!design) throw new UserError('The design no longer waits for approval');
  // A stored edit has been scrubbed.
  if (ctx.scrub(design.text) !== shown) {
    throw new UserError('The design has changed since it was shown. Read it as it is now, and approve again');
  }
}
