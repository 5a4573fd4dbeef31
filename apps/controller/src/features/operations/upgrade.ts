import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Logger } from '@nightcrew/host';
import { messageOf, UserError } from '@nightcrew/protocol';
import { MIGRATIONS, migrate, schemaNumber } from '../../db/migrate.ts';
import { type Database, openUnmigrated } from '../../db/open.ts';
import type { Db } from '../../store/schema.ts';
import { backUp } from './backup.ts';
import { hasSchema } from './catalogue.ts';

export const UPGRADE_BACKUP = 'before-upgrade.tar.gz';

/** Opens the database and brings its schema up to date. */
export async function openDatabase(
  dir: string,
  url: string | undefined,
  log: Logger,
  migrations: readonly string[] = MIGRATIONS,
): Promise<Database> {
  const database = await openUnmigrated(dir, url, log);
  try {
    // A server has an administrator, with backups of their own.
    const isBehind = !url && (await hasSchema(database.db)) && (await schemaNumber(database.db)) < migrations.length;
    if (isBehind) await backUpFirst(dir, database.db, log);
    await migrate(database.db, migrations);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** The last upgrade's backup stays until this one is whole. */
async function backUpFirst(dir: string, db: Db, log: Logger): Promise<void> {
  const file = join(dir, UPGRADE_BACKUP);
  const draft = `${file}.part`;
  log.info({ file }, 'backing up before the database is upgraded');
  try {
    await backUp(dir, db, null, (archive) => pipeline(archive, createWriteStream(draft, { mode: 0o600, flush: true })));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw new UserError(
      `The database was not upgraded, because it could not be backed up first (${messageOf(error)}). Make room in ${dir}, and start again.`,
    );
  }
}
