import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from '@nightcrew/host';
import type { Plan } from '@nightcrew/protocol';
import { MIGRATIONS, migrateWithin } from '../db/migrate.ts';
import { type Database, embeddedDir, openUnmigrated } from '../db/open.ts';
import { makePlan } from '../features/backlog/plan.ts';
import { readFleet } from '../runs/queue/fleet-view.ts';
import { readSetting } from '../store/settings.ts';
import type { Member, WorkerProfile } from '../workflow/placement.ts';
import { type Cleanup, type ControllerOptions, openParts } from './parts.ts';

/** The plan of a controller that is not running, were it started with `local` and every paired worker came back. */
export async function planStopped(
  options: ControllerOptions,
  names: string[],
  local: { name: string; profile: WorkerProfile },
): Promise<Plan> {
  const cleanups: Cleanup[] = [];
  const stopping = new AbortController();
  try {
    const isFirstRun = !existsSync(options.databaseUrl ? options.dir : embeddedDir(options.dir));
    const dir = isFirstRun ? await mkdtemp(join(tmpdir(), 'nightcrew-plan-')) : options.dir;
    if (isFirstRun) cleanups.push(() => rm(dir, { recursive: true, force: true }));
    const { queue: ctx } = await openParts({ ...options, dir }, stopping.signal, cleanups, openUncommitted);

    const fleet = await readFleet(ctx);
    const name = (await readSetting(ctx.db, 'localWorker')) ?? local.name;
    const here: Member = { id: 0, name, profile: local.profile, draining: false };
    const workers = [here, ...fleet.offline.filter((worker) => worker.name !== name)].map((worker) => ({
      ...worker,
      worktrees: new Set<number>(),
      freeSlots: worker.profile.slots,
    }));
    return await makePlan(ctx, names, { ...fleet, workers, offline: [] });
  } finally {
    stopping.abort();
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** The database as a start would leave it, inside a transaction that is rolled back. */
async function openUncommitted(dir: string, url: string | undefined, log: Logger): Promise<Database> {
  const database = await openUnmigrated(dir, url, log);
  const db = await database.db.startTransaction().execute();
  const close = (): Promise<void> => db.rollback().execute().finally(database.close);
  try {
    await migrateWithin(db, MIGRATIONS);
    return { ...database, db, close };
  } catch (error) {
    await close();
    throw error;
  }
}
