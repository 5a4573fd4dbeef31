import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { sleep, startLoop } from '@nightcrew/host';
import { type Brief, messageOf, NO_USAGE, type Usage } from '@nightcrew/protocol';
import type { RepoCache } from '../git/cache.ts';
import type { Prepared } from '../git/prepare.ts';
import { holdsUnpublished, knownCommits, packSnapshot, type Snapshot } from '../git/snapshot.ts';
import type { Checkpoint } from './folder.ts';
import type { Job } from './job.ts';
import type { Session } from './session.ts';

/** Saves a job's files and conversation to the controller, so that another worker could carry on from them. */
export class Checkpoints {
  readonly #job: Job;
  readonly #brief: Brief;
  readonly #prepared: Prepared;
  readonly #session: Session;
  #taken: Checkpoint | null = null;
  #sent: { checkpoint: Checkpoint; usage: Usage } | null;
  #sentConversation = '';

  constructor(job: Job, brief: Brief, prepared: Prepared, session: Session) {
    this.#job = job;
    this.#brief = brief;
    this.#prepared = prepared;
    this.#session = session;
    const nothingYet = { checkpoint: { commit: null, snapshot: prepared.start }, usage: NO_USAGE };
    this.#sent = brief.commits.checkpoint ? null : nothingYet;
  }

  /** A job that only reads passes on the work that it found, and none of its own edits. */
  async take(): Promise<Checkpoint> {
    const { worktree, found } = this.#prepared;
    const snapshot = this.#brief.access === 'write' ? await worktree.snapshot() : found;
    if (!this.#taken || !isDeepStrictEqual(snapshot, this.#taken.snapshot))
      this.#taken = { snapshot, commit: await this.#pack(snapshot) };
    return this.#taken;
  }

  /** Sends a checkpoint at every interval until `work` is over. One that fails is made up for by the next. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const { checkpointMs } = this.#brief;
    let tookMs = 0;
    const loop = startLoop(
      async (signal) => {
        // Each should arrive within an interval of when the last was begun, but a slow one must not hog the machine.
        await sleep(Math.max(checkpointMs - 2 * tookMs, checkpointMs / 2), signal);
        const began = performance.now();
        if (!signal.aborted && this.#job.worker.link.connected) await this.#send(signal);
        tookMs = performance.now() - began;
        return 0;
      },
      (error) => this.#job.logger.warn({ reason: messageOf(error) }, 'A checkpoint failed'),
    );
    try {
      return await work();
    } finally {
      await loop.stop();
    }
  }

  async #pack(snapshot: Snapshot): Promise<string | null> {
    const { worktree } = this.#prepared;
    const { commits } = this.#brief;
    if (!(await holdsUnpublished(worktree, snapshot, commits.published))) return null;
    return packSnapshot(worktree, snapshot, knownCommits(commits));
  }

  async #send(signal: AbortSignal): Promise<void> {
    const job = this.#job;
    const { worktree } = this.#prepared;
    // The conversation is packed first, so that it never tells of edits which the files do not have.
    const conversation = await this.#session.exportConversation();
    const next = { checkpoint: await this.take(), usage: job.record.usage };
    if (!isDeepStrictEqual(next, this.#sent)) {
      await job.saveRecord();
      if (!(await sendCheckpoint(job, worktree.cache, next.checkpoint, signal))) return;
      await worktree.item.update({ accepted: next.checkpoint.snapshot });
      this.#sent = next;
    }
    const digest = conversation && createHash('sha256').update(conversation).digest('hex');
    if (!digest || digest === this.#sentConversation) return;
    await job.worker.link.uploadConversation(job.lease.id, conversation, signal);
    this.#sentConversation = digest;
  }
}

export async function sendCheckpoint(
  job: Job,
  cache: RepoCache,
  { commit }: Checkpoint,
  signal: AbortSignal,
): Promise<boolean> {
  const { link } = job.worker;
  const lease = job.lease.id;
  if (commit) await cache.push(link.remote(lease), commit, 'snapshot', signal);
  return job.accepted(await link.api.checkpoint.mutate({ lease, commit, usage: job.record.usage }, { signal }));
}
