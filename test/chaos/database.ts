import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';

/**
 * Gives `use` a tag for SQL, which returns rows. The embedded database belongs to the controller alone, so it is read
 * from a copy, made while the controller is frozen.
 */
export async function readDatabase({ sql, dir, controller, embeddedDir }, use) {
  if (sql) return use(sql);
  const copy = mkdtempSync(join(dir, 'database-'));
  await controller.freeze(async () => cpSync(embeddedDir, copy, { recursive: true }));
  const database = await PGlite.create(copy);
  try {
    return await use(async (...query) => (await database.sql(...query)).rows);
  } finally {
    await database.close();
    rmSync(copy, { recursive: true });
  }
}
