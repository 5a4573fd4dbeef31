import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { FORMAT_BYTES, formatOf, PAST_FILE_LIMITS, type Stage, UserError } from '@nightcrew/protocol';
import type { JobKind } from '../workflow/effects.ts';
import type { Db, Row } from './schema.ts';
import type { FileStore } from './store.ts';

// Attachments and evidence are rows, each with a file under a random name. A file never changes, and is in place before
// its row is committed. One that no row names is litter, which retention removes.

export const FILES_FOLDER = 'stored-files';

export type FileRow = Row<'files'>;
export type Contents = Pick<FileRow, 'type' | 'bytes'> & { stored_as: string; ending: string };

export class TooLarge extends UserError {}

export function pathOf({ dir }: Pick<FileStore, 'dir'>, storedAs: string): string {
  return join(dir, FILES_FOLDER, storedAs);
}

/** Reads the whole of `body`, or throws `TooLarge`. It takes the place of `file` only if `settle` calls `keep`. */
export async function receive<T>(
  file: string,
  body: AsyncIterable<Uint8Array>,
  limit: { bytes: number; refusal: string },
  settle: (keep: () => Promise<void>, read: { bytes: number; start: Buffer }) => Promise<T>,
): Promise<T> {
  const upload = `${file}.${randomUUID()}.part`;
  const read = { bytes: 0, start: Buffer.alloc(0) };
  async function* withinLimit(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      if (read.bytes < FORMAT_BYTES) read.start = Buffer.concat([read.start, chunk.subarray(0, FORMAT_BYTES)]);
      read.bytes += chunk.length;
      if (read.bytes > limit.bytes) throw new TooLarge(limit.refusal);
      yield chunk;
    }
  }
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  try {
    await pipeline(body, withinLimit, createWriteStream(upload, { mode: 0o600, flush: true }));
    return await settle(() => rename(upload, file), read);
  } finally {
    await rm(upload, { force: true });
  }
}

/** The same, for an attachment or a piece of evidence. */
export function receiveFile<T>(
  ctx: FileStore,
  body: AsyncIterable<Uint8Array>,
  mostBytes: number,
  settle: (keep: () => Promise<void>, contents: Contents) => Promise<T>,
): Promise<T> {
  const stored_as = randomUUID();
  return receive(
    pathOf(ctx, stored_as),
    body,
    { bytes: mostBytes, refusal: PAST_FILE_LIMITS },
    (keep, { bytes, start }) => settle(keep, { stored_as, bytes, ...formatOf(start) }),
  );
}

export function attachmentsOf(db: Db, itemId: number): Promise<FileRow[]> {
  return db
    .selectFrom('files')
    .selectAll()
    .where('item_id', '=', itemId)
    .where('source', 'is not', null)
    .orderBy('id')
    .execute();
}

/** Whether any of the repository's items has the attachment at this address. */
export async function isStoredIn(db: Db, repoId: number, address: string): Promise<boolean> {
  const found = await db
    .selectFrom('files')
    .innerJoin('items', 'items.id', 'files.item_id')
    .select('files.id')
    .where('items.repo_id', '=', repoId)
    .where('source', '=', address)
    .where('stored_as', 'is not', null)
    .executeTakeFirst();
  return found !== undefined;
}

export type EvidenceRow = FileRow & { head: string | null; agent: string; stage: Stage; kind: JobKind };

/** The newest run's first. */
export function evidenceOf(db: Db, itemId: number): Promise<EvidenceRow[]> {
  return db
    .selectFrom('files')
    .innerJoin('leases', 'leases.id', 'files.lease_id')
    .innerJoin('jobs', 'jobs.id', 'leases.job_id')
    .selectAll('files')
    .select(['leases.head', 'leases.agent', 'jobs.stage', 'jobs.kind'])
    .where('files.item_id', '=', itemId)
    .where('source', 'is', null)
    .orderBy('files.lease_id', 'desc')
    .orderBy('files.id')
    .execute();
}

/** For a commit that has been made again with the same files: what was said of the one holds for the other. */
export async function followCommit(db: Db, itemId: number, from: string, to: string): Promise<void> {
  await db.updateTable('leases').set({ head: to }).where('item_id', '=', itemId).where('head', '=', from).execute();
}
