import {
  type AgentResult,
  accessOf,
  type Evidence,
  type Fenced,
  FileAllowance,
  LIMITS,
  PAST_FILE_LIMITS,
} from '@nightcrew/protocol';
import { type EvidenceRow, evidenceOf, type FileRow, receiveFile } from '../../store/files.ts';
import { fenced, type LeasedJob } from '../../store/leases.ts';
import type { FileStore, Store } from '../../store/store.ts';
import type { Item } from '../../workflow/item.ts';

/** Those that were left out count too, so that a worker cannot fill the table with names. */
const MOST_NAMES = 3 * LIMITS.jobFiles;

/** Safe to repeat: the first file of a name stays. */
export function storeEvidence(
  ctx: FileStore,
  leased: LeasedJob,
  { name, problem }: Evidence,
  body: AsyncIterable<Uint8Array>,
): Promise<Fenced> {
  const { id: lease_id, item_id } = leased.lease;
  const record = (contents: Partial<FileRow>, keep?: () => Promise<void>): Promise<Fenced> =>
    fenced<Fenced>(ctx, leased, async (tx) => {
      const earlier = (await evidenceOf(tx.db, item_id)).filter((file) => file.lease_id === lease_id);
      if (earlier.some((file) => file.name === name)) return 'accepted';
      if (earlier.length >= MOST_NAMES) return 'refused';
      const allowance = new FileAllowance();
      for (const file of earlier) if (file.stored_as) allowance.take(file.bytes);
      const fits = !keep || allowance.take(contents.bytes ?? 0);
      if (fits) await keep?.();
      const row = { ...(fits ? contents : { problem: PAST_FILE_LIMITS }), item_id, lease_id, name };
      await tx.db.insertInto('files').values(row).execute();
      tx.afterCommit(() => tx.signals.emit('item', item_id));
      return 'accepted';
    });
  if (problem) return record({ problem: ctx.scrub(problem) });
  return receiveFile(ctx, body, LIMITS.jobFileBytes, (keep, { ending: _, ...contents }) => record(contents, keep));
}

/** The commit that a run's result is about. Null if the run may have left edits that are in no commit. */
export function commitShown({ job, lease }: LeasedJob, { outcome }: AgentResult, head: string | null): string | null {
  if (head || !lease.commits) return head;
  const { start, published, checkpoint } = lease.commits;
  if (accessOf(job.stage) !== 'write') return start;
  return (outcome === 'reply' || outcome === 'changed') && !checkpoint && start === published ? published : null;
}

/** What the authors left of the work that a reviewer or a judge looks at. Of two files with one name, the newer. */
export async function evidenceToReview({ db }: Store, { job }: LeasedJob, item: Item): Promise<EvidenceRow[]> {
  if (job.stage !== 'review') return [];
  const isOfTheWork = ({ kind, stage, head }: EvidenceRow): boolean =>
    kind === 'author' && head !== null && (accessOf(stage) === 'write') === Boolean(item.pull?.open);
  const all = (await evidenceOf(db, job.item_id)).filter(isOfTheWork);
  const allowance = new FileAllowance();
  return all
    .filter((file) => all.find(({ name }) => name === file.name) === file)
    .slice(0, MOST_NAMES)
    .map((file) => (file.problem || allowance.take(file.bytes) ? file : { ...file, problem: PAST_FILE_LIMITS }));
}
