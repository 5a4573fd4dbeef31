import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createLogger } from '@nightcrew/host';
import { MIGRATIONS, migrate } from '../../apps/controller/src/db/migrate.ts';
import { embeddedDir, openUnmigrated } from '../../apps/controller/src/db/open.ts';
import { ROOT } from './machine.ts';

// Making an embedded database takes seconds, so tests copy one that is kept in .cache.

const CACHE = join(ROOT, '.cache', 'databases');
const VERSION = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).dependencies['@electric-sql/pglite'];
const SCHEMA = createHash('sha256').update(MIGRATIONS.join()).digest('hex').slice(0, 12);
/** More than half of the files, and only `create database` reads them. */
const POSTGRES_TEMPLATES = /\/base\/[14]\/\d/;

const open = (dir) => openUnmigrated(dir, undefined, createLogger({ level: 'silent' }));

/** Puts an embedded database with no tables in `dir`. */
export function copyBlankDatabase(dir) {
  return copyTemplate(VERSION, dir, async (draft) => (await open(draft)).close());
}

/** Puts an embedded database with today's tables, and no rows, in `dir`. */
export function copyMigratedDatabase(dir) {
  return copyTemplate(`${VERSION}-${SCHEMA}`, dir, async (draft) => {
    await copyBlankDatabase(embeddedDir(draft));
    const { db, close } = await open(draft);
    await migrate(db).finally(close);
  });
}

async function copyTemplate(name, dir, make) {
  const template = join(CACHE, name);
  if (!existsSync(template)) {
    mkdirSync(CACHE, { recursive: true });
    const draft = mkdtempSync(`${template}-`);
    await make(draft);
    // Another test file may have got there first.
    if (existsSync(template)) rmSync(draft, { recursive: true });
    else renameSync(draft, template);
  }
  cpSync(embeddedDir(template), dir, { recursive: true, filter: (path) => !POSTGRES_TEMPLATES.test(path) });
}
