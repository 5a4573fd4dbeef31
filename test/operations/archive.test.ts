import { createWriteStream, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createLogger, git } from '@nightcrew/host';
import { sql } from 'kysely';
import { create, extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { MIGRATIONS, migrate, schemaNumber } from '../../apps/controller/src/db/migrate.ts';
import { openUnmigrated } from '../../apps/controller/src/db/open.ts';
import { backUp } from '../../apps/controller/src/features/operations/backup.ts';
import { bundleMirrors, unbundleMirrors } from '../../apps/controller/src/features/operations/bundles.ts';
import { restoreBackup } from '../../apps/controller/src/features/operations/restore.ts';
import { copyBlankDatabase } from '../support/embedded-template.ts';
import { newMachine } from '../support/machine.ts';

const logger = createLogger({ level: 'silent' });
const quietly = () => {};

const ROWS = String.raw`do $$ begin
  insert into settings values ('null', 'null'), ('text', '"a\n\u2028 \\ 夜"');
  insert into repos values (9007199254740993, 'a/b', '', 'NULL', E'"\\\n', '{}', null);
  insert into items (repo_id, number, state) values (9007199254740993, 1, '{"n": 1.10}');
  insert into workers (name, token_hash) values ('w', 'h');
  insert into jobs (item_id, repo_id, stage, lane, priority, stage_rank) values (1, 9007199254740993, 'build', 'l', 0, 0);
  insert into leases (job_id, item_id, worker_id, agent, vendor, account) values (1, 1, 1, 'a', 'v', 'a');
  insert into log_chunks (item_id, lease_id, sequence, text)
    select 1, 1, n, repeat(md5(n::text) || '夜', 200) from generate_series(1, 250) n;
end $$`;

/** A digest of each table. Later migrations add columns, so only those of `tables` count. */
function contents(db, tables) {
  const digest = ({ name, columns }) => {
    const row = sql`row(${sql.join(columns.map((column) => sql.id(column.name)))})::text`;
    return sql`select md5(string_agg(${row}, '' order by ${row})) from ${sql.id(name)}`.execute(db);
  };
  return Promise.all(tables.map(digest));
}

test('a backup of an older schema restores exactly and is migrated; a faulty one changes nothing', async () => {
  const { dir: root } = newMachine();
  const [from, dir, file, faulty] = ['from', 'to', 'good.tar.gz', 'faulty.tar.gz'].map((name) => join(root, name));
  for (const folder of [from, dir]) await copyBlankDatabase(join(folder, 'db'));
  const source = await openUnmigrated(from, undefined, logger);
  await migrate(source.db, MIGRATIONS.slice(0, 1));
  await sql.raw(ROWS).execute(source.db);
  const filled = ['settings', 'repos', 'items', 'leases', 'log_chunks'];
  const tables = (await source.db.introspection.getTables()).filter(({ name }) => filled.includes(name));
  expect(tables).toHaveLength(filled.length);
  const before = await contents(source.db, tables);
  await backUp(from, source.db, null, async (archive) => {
    await expect(backUp(from, source.db, null, quietly)).rejects.toThrow('Another backup');
    await pipeline(archive, createWriteStream(file));
  });
  await source.close();

  const restore = (archive) => restoreBackup(archive, { dir, databaseUrl: undefined, logger }, quietly);
  const good = readFileSync(file);
  const flipped = good.map((byte, at) => (at === good.length >> 1 ? ~byte : byte));
  for (const bytes of ['', 'notes', good.subarray(0, -4), good.subarray(0, good.length >> 1), flipped]) {
    writeFileSync(faulty, bytes);
    await expect(restore(faulty)).rejects.toThrow('damaged, cut short or not a Nightcrew backup');
  }
  for (const [name, pattern, replacement, message] of [
    ['nightcrew-backup.json', '"format": 1', '"format": 2', 'newer Nightcrew'],
    ['nightcrew-backup.json', '"schema": 1', '"schema": 999', 'newer Nightcrew'],
    ['database/repos.jsonl', 'a/b', 'a/c', 'repos.jsonl does not match'],
    ['nightcrew-backup.json', '"token_hash"', '"unknown"', 'The database refused'],
  ]) {
    const cwd = join(root, 'edited');
    mkdirSync(cwd, { recursive: true });
    await extract({ file, cwd });
    writeFileSync(join(cwd, name), readFileSync(join(cwd, name), 'utf8').replace(pattern, replacement));
    await create({ file: faulty, cwd, gzip: true }, readdirSync(cwd));
    await expect(restore(faulty)).rejects.toThrow(message);
  }
  expect(readdirSync(dir).sort()).toEqual(['db', 'db.lock', 'lock']);

  await restore(file);
  const { db, close } = await openUnmigrated(dir, undefined, logger);
  onTestFinished(close);
  expect(await contents(db, tables)).toEqual(before);
  expect(await schemaNumber(db)).toBe(MIGRATIONS.length);
  const next = await sql`select nextval('items_id_seq') as item, nextval('leases_id_seq') as lease`.execute(db);
  expect(next.rows[0].item).toBe(2);
  expect(next.rows[0].lease).toBeGreaterThan(100);
  await expect(sql`delete from repos`.execute(db)).rejects.toThrow('foreign key');
});

test('a checkpoint whose pin has moved on since the snapshot is saved, with a base that no branch has', async () => {
  const { dir, temp } = newMachine();
  const mirror = join(dir, 'mirrors/7.git');
  await git(dir, ['init', '--bare', mirror]);
  const config = { 'user.name': 'Test', 'user.email': 'test@example.com' };
  const tree = await git(mirror, ['mktree']);
  const commit = (...args) => git(mirror, ['commit-tree', tree, '-m', ...args], { config });
  const ref = 'refs/items/1/1/checkpoint';
  const named = await commit('named', '-p', await commit('base'));
  await git(mirror, ['update-ref', ref, await commit('newer')]);
  const lost = { repoId: 7, ref: 'refs/items/2/2/checkpoint', commit: 'f'.repeat(40) };
  await bundleMirrors(dir, temp, [{ repoId: 7, ref, commit: named }, lost]);
  await unbundleMirrors(temp, quietly);
  expect(await git(join(temp, 'mirrors/7.git'), ['log', '--format=%s', ref])).toBe('named\nbase');
});
