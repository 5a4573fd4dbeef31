import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type RawBuilder, sql } from 'kysely';
import { MIGRATIONS, migrateWithin, schemaNumber } from '../../db/migrate.ts';
import type { Db } from '../../store/schema.ts';
import type { DatabaseContents, Progress } from './archive.ts';
import { listForeignKeys, listTables, readSequences, type Table } from './catalogue.ts';

// A table is a file with one row a line: a JSON list of its values in Postgres's text form. That form is the same in
// every version and engine, and keeps what JavaScript would lose, such as microseconds and large integers.

/** Most of the database. Its rows never change, so it can be read after the snapshot's transaction, a page at a time. */
const TRANSCRIPTS = 'log_chunks';
const PAGE_ROWS = 100;
const BATCH_CHARACTERS = 1_000_000;

function tableFile(table: string): string {
  return `database/${table}.jsonl`;
}

/** Writes every table into `folder` as of one moment. `alongside` reads from that same moment. */
export async function dumpRows<T>(
  db: Db,
  folder: string,
  alongside: (snapshot: Db) => Promise<T>,
): Promise<[DatabaseContents, T]> {
  await mkdir(join(folder, 'database'));
  const save = (table: Table, pages: AsyncIterable<string>): Promise<void> =>
    pipeline(pages, createWriteStream(join(folder, tableFile(table.name))));
  const { tables, lastChunk, extra, ...numbers } = await inSnapshot(db, async (trx) => {
    const tables = (await listTables(trx)).filter(({ name }) => name !== 'migrations');
    for (const table of tables) if (table.name !== TRANSCRIPTS) await save(table, throughCursor(trx, table));
    const last = await trx.selectFrom(TRANSCRIPTS).select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
    const [schema, sequences, extra] = [await schemaNumber(trx), await readSequences(trx), await alongside(trx)];
    return { tables, lastChunk: last?.id ?? 0, schema, sequences, extra };
  });
  for (const table of tables) if (table.name === TRANSCRIPTS) await save(table, byId(db, table, lastChunk));
  const columns = tables.map(({ name, columns }) => [name, columns.map((column) => column.name)]);
  return [{ ...numbers, tables: Object.fromEntries(columns) }, extra];
}

function inSnapshot<T>(db: Db, read: (trx: Db) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (trx) => {
    await sql`set transaction isolation level repeatable read, read only`.execute(trx);
    await sql`set local datestyle = 'ISO'`.execute(trx);
    return read(trx);
  });
}

function lineOf({ columns }: Table): RawBuilder<string> {
  return sql`to_json(array[${sql.join(columns.map(({ name }) => sql`${sql.id(name)}::text`))}])::text || chr(10)`;
}

async function* throughCursor(trx: Db, table: Table): AsyncGenerator<string> {
  await sql`declare dump no scroll cursor for select ${lineOf(table)} as line from ${sql.id(table.name)}`.execute(trx);
  for (;;) {
    const { rows } = await sql<{ line: string }>`fetch ${sql.lit(PAGE_ROWS)} from dump`.execute(trx);
    if (rows.length === 0) break;
    yield rows.map(({ line }) => line).join('');
  }
  await sql`close dump`.execute(trx);
}

/** The embedded database has one connection, and heartbeats get their turn on it between pages. */
async function* byId(db: Db, table: Table, lastId: number): AsyncGenerator<string> {
  let after: number | undefined = 0;
  while (after !== undefined) {
    const page: RawBuilder<{ id: number; line: string }> = sql`
      select id, ${lineOf(table)} as line from ${sql.id(table.name)}
      where id > ${after} and id <= ${lastId} order by id limit ${PAGE_ROWS}`;
    const { rows } = await inSnapshot(db, (trx) => page.execute(trx));
    yield rows.map(({ line }) => line).join('');
    after = rows.at(-1)?.id;
  }
}

/** Fills a database that has no tables: makes the schema that the rows had, loads them, and migrates from there. */
export async function loadRows(trx: Db, folder: string, contents: DatabaseContents, progress: Progress): Promise<void> {
  await migrateWithin(trx, MIGRATIONS.slice(0, contents.schema));
  // With the foreign keys off, tables load in any order, even ones that refer to each other. Adding them checks them.
  const keys = await listForeignKeys(trx);
  for (const { table, name } of keys)
    await sql`alter table ${sql.id(table)} drop constraint ${sql.id(name)}`.execute(trx);
  const tables = await listTables(trx);
  for (const [name, columns] of Object.entries(contents.tables)) {
    const known = tables.find((table) => table.name === name)?.columns;
    // Postgres itself refuses a table or column that the schema lacks.
    const typeOf = (column: string): string => known?.find(({ name }) => name === column)?.type ?? 'text';
    const values = columns.map((column, at) => sql`(line->>${sql.lit(at)})::${sql.raw(typeOf(column))}`);
    // A migration may have put rows there, and the backup has them too.
    await sql`delete from ${sql.id(name)}`.execute(trx);
    let loaded = 0;
    for await (const lines of batches(join(folder, tableFile(name)))) {
      await sql`
        insert into ${sql.id(name)} (${sql.join(columns.map((column) => sql.id(column)))}) overriding system value
        select ${sql.join(values)} from jsonb_array_elements(${`[${lines.join()}]`}::text::jsonb) as line`.execute(trx);
      loaded += lines.length;
      progress('Loading the database', `${name}, row ${loaded}`);
    }
  }
  for (const { table, name, definition } of keys)
    await sql`alter table ${sql.id(table)} add constraint ${sql.id(name)} ${sql.raw(definition)}`.execute(trx);
  for (const [name, last] of Object.entries(contents.sequences))
    await sql`select setval(quote_ident(${name})::regclass, ${last})`.execute(trx);
  await migrateWithin(trx, MIGRATIONS);
}

async function* batches(file: string): AsyncGenerator<string[]> {
  let lines: string[] = [];
  let characters = 0;
  let unfinished = '';
  // Not `readline`: it reads ahead without limit, and newer versions also break lines at U+2028.
  for await (const chunk of createReadStream(file, 'utf8')) {
    const parts: string[] = chunk.split('\n');
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop() ?? '';
    lines.push(...parts);
    characters += chunk.length;
    if (characters < BATCH_CHARACTERS) continue;
    yield lines;
    [lines, characters] = [[], 0];
  }
  yield lines;
}
