import { UserError } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { initial } from './migrations/001-initial.ts';
import { access } from './migrations/002-access.ts';
import { phases } from './migrations/003-phases.ts';
import { notices } from './migrations/004-notices.ts';
import { projects } from './migrations/005-projects.ts';
import { edits } from './migrations/006-edits.ts';
import { sources } from './migrations/007-sources.ts';
import { savedViews } from './migrations/008-saved-views.ts';
import { steering } from './migrations/009-steering.ts';
import { bookkeeping } from './migrations/010-bookkeeping.ts';
import { forges } from './migrations/011-forges.ts';
import { columns } from './migrations/012-columns.ts';
import { checkouts } from './migrations/013-checkouts.ts';
import { commands } from './migrations/014-commands.ts';
import { files } from './migrations/015-files.ts';
import { secondThoughts } from './migrations/016-second-thoughts.ts';
import type { UntypedDb } from './sql.ts';

/** In order; a migration's number is its place here. A released one is never edited. Keep them valid on Postgres 15. */
export const MIGRATIONS: readonly string[] = [
  initial,
  access,
  phases,
  notices,
  projects,
  edits,
  sources,
  savedViews,
  steering,
  bookkeeping,
  forges,
  columns,
  checkouts,
  commands,
  files,
  secondThoughts,
];

/** Brings the schema up to date, all or nothing. */
export function migrate(db: UntypedDb, migrations: readonly string[] = MIGRATIONS): Promise<void> {
  return db.transaction().execute((trx) => migrateWithin(trx, migrations));
}

export async function migrateWithin(trx: UntypedDb, migrations: readonly string[]): Promise<void> {
  await sql`create table if not exists migrations (number integer primary key)`.execute(trx);
  const applied = await schemaNumber(trx);
  if (applied > migrations.length) {
    throw new UserError('The database was written by a newer Nightcrew. Upgrade this one; nothing was changed.');
  }
  for (const [index, script] of [...migrations.entries()].slice(applied)) {
    // A block runs many statements as one, which is all that a prepared statement may hold.
    await sql.raw(`do $migration$ begin ${script} end $migration$`).execute(trx);
    await sql`insert into migrations values (${index + 1})`.execute(trx);
  }
}

/** How many migrations the database has had. */
export async function schemaNumber(db: UntypedDb): Promise<number> {
  const { rows } = await sql<{ applied: number }>`select count(*) as applied from migrations`.execute(db);
  return rows[0]?.applied ?? 0;
}
