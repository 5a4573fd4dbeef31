import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { commitSchema, evidenceSchema, reportSchema, STAGES, usageSchema } from '@nightcrew/protocol';
import { z } from 'zod';
import type { RepoCache } from '../git/cache.ts';
import { snapshotSchema } from '../git/snapshot.ts';
import { readState, writeState } from '../state-file.ts';

const recordSchema = z.object({
  lease: z.object({ id: z.int(), itemId: z.int(), item: z.string(), stage: z.enum(STAGES), agent: z.string() }),
  repoId: z.int().nullable(),
  usage: usageSchema,
  /** The ids of the messages that have reached the agent. */
  heard: z.array(z.int()).optional(),
});
export type LeaseRecord = z.infer<typeof recordSchema>;

const checkpointSchema = z.object({
  /** Null when nothing is unpublished. */
  commit: commitSchema.nullable(),
  /** What `commit` holds. */
  snapshot: snapshotSchema,
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

const endingSchema = z.object({
  report: reportSchema,
  checkpoint: checkpointSchema.nullable(),
  evidence: z.array(evidenceSchema).optional(),
});
/** All that is left to tell the controller once a job's work is over. */
export type Ending = z.infer<typeof endingSchema>;

/** Names the processes that work for a folder, apart from those of any other worker on this machine. */
export function markOf(folder: string): string {
  return createHash('sha256').update(folder).digest('hex').slice(0, 24);
}

/** What a lease keeps on disk, from its start until the controller has answered its report. */
export class LeaseFolder {
  readonly path: string;
  readonly logDir: string;
  readonly conversationFile: string;
  readonly evidenceDir: string;
  readonly reviewPath: string;
  readonly mark: string;
  readonly #reviewName: string;

  constructor(leasesDir: string, lease: number) {
    this.path = join(leasesDir, String(lease));
    this.logDir = join(this.path, 'log');
    this.conversationFile = join(this.path, 'conversation');
    this.evidenceDir = join(this.path, 'evidence');
    this.#reviewName = `review-${lease}`;
    this.reviewPath = join(this.path, this.#reviewName);
    this.mark = markOf(this.path);
  }

  readRecord(): Promise<LeaseRecord | null> {
    return readState(join(this.path, 'lease.json'), recordSchema);
  }

  writeRecord(record: LeaseRecord): Promise<void> {
    return writeState(join(this.path, 'lease.json'), record);
  }

  readEnding(): Promise<Ending | null> {
    return readState(join(this.path, 'ending.json'), endingSchema);
  }

  writeEnding(ending: Ending): Promise<void> {
    return writeState(join(this.path, 'ending.json'), ending);
  }

  async remove(cacheOf: (repoId: number) => RepoCache): Promise<void> {
    const record = await this.readRecord();
    if (record?.repoId && record.lease.stage === 'review') await cacheOf(record.repoId).forget(this.#reviewName);
    // The record goes first: a folder without one is only litter, whatever a crash leaves of it.
    await rm(join(this.path, 'lease.json'), { force: true });
    await rm(this.path, { recursive: true, force: true });
  }
}
