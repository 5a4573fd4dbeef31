import { type Edit, type EditOf, type EditRecord, type EditRequest, mapStrings, UsageError } from '@nightcrew/protocol';
import { fromNow, json } from '../../../db/sql.ts';
import { type Db, type EditRow, ENTRY } from '../../../store/schema.ts';
import type { BoardDeps } from '../deps.ts';
import { findTarget, type Target } from '../lookup.ts';

/** Long enough for every open browser to hear how an edit ended. */
const TOLD_FOR_MS = 10_000;
const MOST_SHOWN = 200;

function recordOf({ nonce, key, edit, actor, at, state, note, created }: EditRow): EditRecord {
  return { id: nonce, key, edit, actor, at: at.toISOString(), state, note, created };
}

export async function findEdit(db: Db, id: string): Promise<EditRecord | null> {
  const row = await db.selectFrom('edits').selectAll().where('nonce', '=', id).executeTakeFirst();
  return row ? recordOf(row) : null;
}

/** Stores an edit, unless one with its id is there already, and says how that one stands. */
export async function queueEdit(ctx: BoardDeps, { id, key, edit }: EditRequest, actor: string): Promise<EditRecord> {
  if (key.includes('#') === (edit.kind === 'create')) {
    throw new UsageError('An issue is created in owner/repo, and any other edit is made to owner/repo#N.');
  }
  findTarget(ctx, key);
  await ctx.db
    .insertInto('edits')
    .values({ nonce: id, key, edit: json(mapStrings(edit, ctx.scrub)), actor })
    .onConflict((conflict) => conflict.column('nonce').doNothing())
    .execute();
  ctx.signals.emit('edits');
  return (await findEdit(ctx.db, id)) as EditRecord;
}

/** The edits that wait or have just ended, oldest first. */
export async function recentEdits(db: Db): Promise<EditRecord[]> {
  const rows = await db
    .selectFrom('edits')
    .selectAll()
    .where(({ or, eb }) => or([eb('settled_at', 'is', null), eb('settled_at', '>', fromNow(-TOLD_FOR_MS))]))
    .orderBy('id')
    .execute();
  return rows.map(recordOf);
}

/** The ids of the latest edits that have ended. */
export async function settledEdits(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom('edits')
    .select('nonce')
    .where('settled_at', 'is not', null)
    .orderBy('id', 'desc')
    .limit(MOST_SHOWN)
    .execute();
  return rows.map(({ nonce }) => nonce);
}

/** An entry's latest edits, oldest first. */
export async function editsOf(db: Db, key: string): Promise<EditRecord[]> {
  const rows = await db
    .selectFrom('edits')
    .selectAll()
    .where(ENTRY, '=', key.toLowerCase())
    .orderBy('id', 'desc')
    .limit(MOST_SHOWN)
    .execute();
  return rows.reverse().map(recordOf);
}

/** One try at an edit. */
export interface Attempt<Kind extends Edit['kind']> extends Target {
  row: EditRow;
  edit: EditOf<Kind>;
  /** An earlier try may have reached GitHub: look before writing again. */
  isRepeat: boolean;
}
