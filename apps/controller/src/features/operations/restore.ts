import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readFileIfPresent, tryFileLock } from '@nightcrew/host';
import { messageOf, UserError } from '@nightcrew/protocol';
import { sql } from 'kysely';
import type { Db } from '../../store/schema.ts';
import { CONFIG_FILE, type Manifest, type Progress, unpackArchive } from './archive.ts';
import { PLAIN_FILES, type Storage, withDatabase } from './backup.ts';
import { MIRRORS, unbundleMirrors } from './bundles.ts';
import { listTables } from './catalogue.ts';
import { loadRows } from './rows.ts';

export interface Restored {
  createdAt: string;
  /** The config.yaml that the backup holds. Where it goes is up to the caller. */
  config: Buffer | null;
}

const STATE = [MIRRORS, ...PLAIN_FILES];

/** Restores into a folder and a database that hold nothing yet, wholly or not at all. */
export async function restoreBackup(file: string, storage: Storage, progress: Progress): Promise<Restored> {
  const { dir, databaseUrl } = storage;
  const lock = tryFileLock(join(dir, 'lock'));
  if (!lock) throw new UserError(`Nightcrew is running on ${dir}. Stop it first; nothing was changed.`);
  const folder = join(dir, 'restoring');
  try {
    if (STATE.some((name) => existsSync(join(dir, name)))) throw folderInUse(dir);
    await rm(folder, { recursive: true, force: true });
    const manifest = await unpackArchive(file, folder, progress);
    await unbundleMirrors(folder, progress);
    await withDatabase(storage, async (db) => {
      if ((await listTables(db)).length > 0) throw databaseUrl ? serverInUse() : folderInUse(dir);
      await install(db, folder, dir, manifest, progress);
    });
    return { createdAt: manifest.createdAt, config: await readFileIfPresent(join(folder, CONFIG_FILE)) };
  } finally {
    await rm(folder, { recursive: true, force: true }).finally(lock.release);
  }
}

/** The files move before the commit, so that no crash leaves a database whose commits are missing. */
async function install(db: Db, folder: string, dir: string, manifest: Manifest, progress: Progress): Promise<void> {
  await db.transaction().execute(async (trx) => {
    await loadRows(trx, folder, manifest.database, progress).catch((error: unknown) => {
      throw new UserError(`The database refused the backup (${messageOf(error)}). Nothing was changed.`);
    });
    await skipLeaseIds(trx, manifest.createdAt);
    for (const name of STATE) if (existsSync(join(folder, name))) await rename(join(folder, name), join(dir, name));
  });
}

/**
 * A lease's id is its fence, and a worker may still hold one that was given out after the backup. Skipping an id for
 * each second since, and some more, keeps that from being taken for a new lease on another job.
 */
async function skipLeaseIds(trx: Db, createdAt: string): Promise<void> {
  const skipped = 100 + Math.max(0, Math.round((Date.now() - Date.parse(createdAt)) / 1000));
  await sql`select setval(name, nextval(name) + ${skipped}) from pg_get_serial_sequence('leases', 'id') as name`.execute(
    trx,
  );
}

function folderInUse(dir: string): UserError {
  return new UserError(
    `${dir} already holds a controller's data, and a restore replaces nothing. Rename that folder, or set NIGHTCREW_HOME to a new one, and restore again.`,
  );
}

function serverInUse(): UserError {
  return new UserError(
    'The database at DATABASE_URL already has tables, and a restore replaces nothing. Create an empty one, point DATABASE_URL at it, and restore again.',
  );
}
