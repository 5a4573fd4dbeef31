import {
  type Edit,
  type EditOf,
  type EditRecord,
  type EditRequest,
  mapStrings,
  UsageError,
  UserError,
} from '@nightcrew/protocol';
import type { SelectQueryBuilder } from 'kysely';
import { json, NOW } from '../../../db/sql.ts';
import type { Db, EditRow, Tables } from '../../../store/schema.ts';
import { ENTRY, isRecentEdit } from '../../../sync/attribution.ts';
import type { BoardDeps } from '../deps.ts';
import { findTarget, type Target } from '../lookup.ts';

/** Long enough for every open browser to hear how an edit ended. */
const TOLD_FOR_MS = 10_000;
const MOST_SHOWN = 200;

type Edits = SelectQueryBuilder<Tables, 'edits', object>;

async function recordsOf(edits: Edits): Promise<EditRecord[]> {
  const rows = await edits
    .select(['nonce as id', 'key', 'edit', 'actor', 'at', 'state', 'note', 'created', 'called_off_by as calledOffBy'])
    .execute();
  return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
}

export async function findEdit(db: Db, id: string): Promise<EditRecord | undefined> {
  return (await recordsOf(db.selectFrom('edits').where('nonce', '=', id)))[0];
}

/** The edits that wait or have just ended, oldest first. */
export function recentEdits(db: Db): Promise<EditRecord[]> {
  return recordsOf(db.selectFrom('edits').where(isRecentEdit(TOLD_FOR_MS)).orderBy('edits.id'));
}

/** An entry's latest edits, oldest first. */
export async function editsOf(db: Db, key: string): Promise<EditRecord[]> {
  const edits = db.selectFrom('edits').where(ENTRY, '=', key.toLowerCase());
  return (await recordsOf(edits.orderBy('edits.id', 'desc').limit(MOST_SHOWN))).reverse();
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

/** Records that an edit never arrived. A dead connection can still deliver it later, and it must then stay unmade. */
export async function refuseLostEdit(
  ctx: BoardDeps,
  { id, key, edit }: EditRequest,
  actor: string,
): Promise<EditRecord> {
  const note = 'The connection broke before it reached the controller.';
  const stored = await ctx.db
    .insertInto('edits')
    .values({ nonce: id, key, edit: json(mapStrings(edit, ctx.scrub)), actor, state: 'refused', note, settled_at: NOW })
    .onConflict((conflict) => conflict.column('nonce').doNothing())
    .returning('id')
    .executeTakeFirst();
  if (stored) throw new UserError(note);
  return (await findEdit(ctx.db, id)) as EditRecord;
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

/** One try at an edit. */
export interface Attempt<Kind extends Edit['kind']> extends Target {
  row: EditRow;
  edit: EditOf<Kind>;
  /** An earlier try may have reached GitHub: look before writing again. */
  isRepeat: boolean;
}
