import { existsSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { DAY_MS, HOUR_MS, messageOf } from '@nightcrew/protocol';
import { anyOf, fromNow } from '../../db/sql.ts';
import { pruneRefs } from '../../runs/refs.ts';
import { pathOf } from '../../store/files.ts';
import type { Repo } from '../../store/repos.ts';
import { type FileStore, type Store, transact } from '../../store/store.ts';

// What is old and can be spared is dropped. Results, costs, history, conversations and unfinished work never are.

/** Few, since a log may hold 50 MB and the embedded database serves nobody else meanwhile. */
const LOGS_AT_ONCE = 20;

export async function expireOld(ctx: FileStore, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && (await expireLogs(ctx)) === LOGS_AT_ONCE);
  for (const repo of ctx.repos.watched) await expireCheckpoints(ctx, repo);
  await expireFiles(ctx);
}

/** Keeps each mirror warm, so that the first job waits for no clone, and free of refs that nothing needs. */
export async function tidyMirrors(ctx: Store): Promise<void> {
  for (const repo of ctx.repos.watched) {
    const tidied = repo.mirror.update().then(() => pruneRefs(ctx, repo));
    await tidied.catch((error) => ctx.log.debug({ repo: repo.name, reason: messageOf(error) }, 'mirror not updated'));
  }
}

/** Replaces the oldest logs with a line that says so, and returns how many. A run with no prompt is already done. */
export async function expireLogs(ctx: Store): Promise<number> {
  const { logDays } = ctx.config.retention;
  if (logDays === 'forever') return 0;
  return transact(ctx, async ({ db }) => {
    const old = db
      .selectFrom('leases')
      .select('id')
      .where('prompt', 'is not', null)
      .where('ended_at', '<', fromNow(-logDays * DAY_MS))
      .limit(LOGS_AT_ONCE);
    const runs = await db.updateTable('leases').set({ prompt: null }).where('id', 'in', old).returning('id').execute();
    const ids = anyOf(runs.map(({ id }) => id));
    await db.deleteFrom('log_chunks').where('lease_id', '=', ids).where('sequence', '>', 0).execute();
    const text = `This log was removed after ${logDays} days. To keep logs longer, set retention.logDays.\n`;
    await db.updateTable('log_chunks').set({ text }).where('lease_id', '=', ids).execute();
    return runs.length;
  });
}

/** Unpins replaced checkpoints, which git then collects by itself. */
export async function expireCheckpoints({ db, config }: Store, { id, mirror }: Repo): Promise<void> {
  const { checkpointDays } = config.retention;
  if (checkpointDays === 'forever') return;
  const pins = await mirror.listRefs('refs/items/*/*/checkpoint*');
  const leaseOf = (pin: string): number => Number(pin.split('/')[3]);
  const old = await db
    .selectFrom('leases')
    .innerJoin('items', 'items.id', 'leases.item_id')
    .select('leases.id')
    .where('items.repo_id', '=', id)
    .where('leases.id', '=', anyOf(pins.map(leaseOf)))
    .where('leases.ended_at', '<', fromNow(-checkpointDays * DAY_MS))
    // An item with unfinished work keeps every checkpoint: the newest may be the only copy of it.
    .where('items.checkpoint', 'is', null)
    .execute();
  const expired = new Set(old.map((lease) => lease.id));
  await mirror.setRefs(Object.fromEntries(pins.filter((pin) => expired.has(leaseOf(pin))).map((pin) => [pin, null])));
}

/** Gives up the attachments and evidence of items that are long finished, and then removes every file that no row names. */
export async function expireFiles(ctx: FileStore): Promise<void> {
  const { db, config } = ctx;
  const { fileDays } = config.retention;
  if (!existsSync(pathOf(ctx, ''))) return;
  if (fileDays !== 'forever') {
    const finished = db
      .selectFrom('items')
      .select('id')
      .where('phase', 'in', ['done', 'closed'])
      .where('updated_at', '<', fromNow(-fileDays * DAY_MS));
    const problem = `It was removed after ${fileDays} days. To keep files longer, set retention.fileDays.`;
    await db
      .updateTable('files')
      .set({ stored_as: null, problem })
      .where('stored_as', 'is not', null)
      .where('item_id', 'in', finished)
      .execute();
  }
  const named = new Set((await db.selectFrom('files').select('stored_as').execute()).map(({ stored_as }) => stored_as));
  for (const name of await readdir(pathOf(ctx, ''))) {
    if (named.has(name)) continue;
    // A new one may be waiting for its row.
    const found = await stat(pathOf(ctx, name)).catch(() => null);
    if (found && found.mtimeMs < Date.now() - HOUR_MS) await rm(pathOf(ctx, name), { force: true });
  }
}
