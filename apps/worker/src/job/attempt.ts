import type { Agent } from '@nightcrew/agents';
import { writePrivateFile } from '@nightcrew/host';
import {
  type Brief,
  clip,
  clipStart,
  type Failure,
  mapStrings,
  messageOf,
  type Redactor,
  type Report,
} from '@nightcrew/protocol';
import { JobCheckout } from '../clone/clone.ts';
import { findLocalFiles } from '../git/local-files.ts';
import { prepareWorktree } from '../git/prepare.ts';
import { itemCheckoutName } from '../item.ts';
import { failureOf, JobFailure } from '../job-failure.ts';
import { setUpForReview } from '../setup.ts';
import { Checkpoints } from './checkpoints.ts';
import type { Done } from './finish.ts';
import type { Ending } from './folder.ts';
import type { Job } from './job.ts';
import { environmentNote, withNotes } from './prompts.ts';
import { Session } from './session.ts';
import { doWork } from './work.ts';

const FAILURE_CHARACTERS = 16_000;

/** Does a job's work and says how it ended. Null when the lease is over and there is nobody to tell. */
export async function attempt(job: Job, onBrief: (brief: Brief) => void): Promise<Ending | null> {
  const { link } = job.worker;
  const { signal, lease } = job;
  try {
    await job.saveRecord();
    const brief = await link.persist(
      () => link.api.begin.mutate({ lease: lease.id, takesFiles: true }, { signal }),
      signal,
    );
    if (!brief) return null;
    onBrief(brief);
    job.inbox.ignore(brief.messages ?? []);
    const agent = job.worker.findAgent(lease.agent);
    if (!agent) throw new JobFailure({ kind: 'worker', message: `This worker has no agent called ${lease.agent}.` });
    job.log.hide(agent.secrets);
    job.record.repoId = brief.repo.id;
    await job.saveRecord();
    job.logger.info({ stage: lease.stage, agent: agent.name }, 'Job started');
    return await (brief.access === 'review' ? review(job, brief, agent) : workOnItem(job, brief, agent));
  } catch (error) {
    return job.lost ? null : { report: errorReport(job, error), checkpoint: null };
  }
}

async function review(job: Job, brief: Brief, agent: Agent): Promise<Ending> {
  const checkout = new JobCheckout(job.worker.cacheOf(brief.repo.id), job.folder.reviewPath);
  await fetchCommits(job, brief, checkout.name);
  await checkout.create(brief.commits.start, brief.author);
  const session = await Session.open({ job, brief, agent, checkout, item: null });
  try {
    const { runner } = session;
    const failure = await setUpForReview(checkout, runner, brief);
    if (failure) job.log.note(`${failure.message} The review goes on without it.`);
    const notes = [environmentNote(brief, runner.limits, failure), ...(await session.openFolders())];
    const result = await session.runAgent(withNotes(brief.prompt, notes));
    const evidence = await session.takeEvidence();
    return { report: resultReport(job, { result, head: null }), checkpoint: null, evidence };
  } finally {
    await session.close();
  }
}

async function workOnItem(job: Job, brief: Brief, agent: Agent): Promise<Ending | null> {
  const { itemsDir, filesDir, cacheOf } = job.worker;
  const localFiles = await findLocalFiles(filesDir, brief.repo.name);
  job.log.hide(localFiles.flatMap(({ values }) => values));
  await fetchCommits(job, brief, itemCheckoutName(job.lease.itemId));
  const prepared = await prepareWorktree({
    itemsDir,
    cacheOf,
    brief,
    lease: job.lease,
    localFiles: brief.trusted ? localFiles : [],
    notify: job.notify,
    takeSpare: await job.worker.spares.offerTo(brief, localFiles),
  });
  const { worktree } = prepared;
  const session = await Session.open({ job, brief, agent, checkout: worktree, item: worktree.item });
  const checkpoints = new Checkpoints(job, brief, prepared, session);
  const report = await doWork({ job, brief, prepared, session, checkpoints }).then(
    (done) => resultReport(job, done),
    (error) => errorReport(job, error),
  );
  await session.close();

  // The work stays in the worktree whatever fails from here on, so nothing may take the report's place.
  const ending: Ending = { report, checkpoint: null, evidence: await session.takeEvidence() };
  try {
    await worktree.undo();
    if (job.lost) return null;
    if (report.kind !== 'result' || !report.head) ending.checkpoint = await checkpoints.take();
    const conversation = await session.exportConversation();
    if (conversation) await writePrivateFile(job.folder.conversationFile, conversation);
  } catch (error) {
    job.notify('The last checkpoint could not be taken', { reason: messageOf(error), folder: worktree.path });
  }
  return ending;
}

function fetchCommits({ worker, lease, signal }: Job, brief: Brief, name: string): Promise<void> {
  const cache = worker.cacheOf(brief.repo.id);
  return worker.link.persist(() => cache.fetch(worker.link.remote(lease.id), name, brief, signal), signal);
}

function resultReport({ log, record }: Job, { result, head, failedCheck }: Done): Report {
  const failed = failedCheck && { failedCheck: fitToSend(failedCheck, log.redact) };
  return { kind: 'result', result: mapStrings(result, log.redact), head, ...failed, usage: record.usage };
}

function errorReport(job: Job, error: unknown): Report {
  return job.signal.aborted ? { kind: 'released', usage: job.record.usage } : failureReport(job, error);
}

export function failureReport({ log, record }: Job, error: unknown): Report {
  return { kind: 'failure', failure: fitToSend(failureOf(error), log.redact), usage: record.usage };
}

function fitToSend({ message, output, note, ...rest }: Failure, redact: Redactor): Failure {
  return {
    ...rest,
    message: clip(redact(message), FAILURE_CHARACTERS),
    output: output && clipStart(redact(output), FAILURE_CHARACTERS),
    note: note ? clip(redact(note), FAILURE_CHARACTERS) : undefined,
  };
}
