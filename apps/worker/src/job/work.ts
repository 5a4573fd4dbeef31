import { isDeepStrictEqual } from 'node:util';
import { type AgentResult, type Brief, type Failure, withoutClosingKeywords } from '@nightcrew/protocol';
import { witnessSetup } from '../base/evidence.ts';
import { LFS_NOTICE, usesLfs } from '../git/lfs.ts';
import { unresolvedFiles } from '../git/merge.ts';
import type { Prepared } from '../git/prepare.ts';
import { sealWork } from '../git/seal.ts';
import { cleanAt } from '../git/snapshot.ts';
import { hasSubmodules } from '../git/submodules.ts';
import { JobFailure } from '../job-failure.ts';
import { setUp } from '../setup.ts';
import type { Checkpoints } from './checkpoints.ts';
import type { Job } from './job.ts';
import {
  conflictNote,
  mergeResults,
  NO_SUBMODULES_NOTE,
  repairPrompt,
  SUBMODULES_NOTE,
  UNFINISHED_NOTE,
  withNotes,
} from './prompts.ts';
import type { Session } from './session.ts';

export interface Work {
  job: Job;
  brief: Brief;
  prepared: Prepared;
  session: Session;
  checkpoints: Checkpoints;
}

export interface Done {
  result: AgentResult;
  /** The checked commit to publish, if any. */
  head: string | null;
}

/** Takes a prepared worktree through `setup`, the agent and `check`. */
export async function doWork(work: Work): Promise<Done> {
  const { brief, prepared, session, checkpoints } = work;
  const notes = await describeWorktree(work);
  const failure = await witnessSetup(work.job, brief, prepared, () =>
    setUp(prepared.worktree, session.runner, brief, prepared.start),
  );
  // A conflict in a manifest breaks `setup`, and only the agent can resolve that. It runs again before `check`.
  if (failure && !prepared.start.merging) throw new JobFailure(failure);
  await session.resumeConversation();
  const result = await checkpoints.during(() => session.runAgent(withNotes(brief.prompt, notes)));
  return (await wantsPublishing(work, result)) ? finishChange(work, result) : { result, head: null };
}

async function describeWorktree({ job, brief, prepared }: Work): Promise<string[]> {
  const { worktree, start, unfinished } = prepared;
  const { published, base, merge } = brief.commits;
  const notes = unfinished ? [UNFINISHED_NOTE] : [];
  if (start.merging) notes.push(conflictNote(await unresolvedFiles(worktree, start, [published, base, ...merge])));
  if (hasSubmodules(worktree)) notes.push(brief.trusted ? SUBMODULES_NOTE : NO_SUBMODULES_NOTE);
  if (await usesLfs(worktree)) {
    job.log.note(LFS_NOTICE);
    notes.push(LFS_NOTICE);
  }
  return notes;
}

/** An answer to a question must not publish the half-done work that happened to be lying there. */
async function wantsPublishing({ brief, prepared }: Work, { outcome }: AgentResult): Promise<boolean> {
  const { worktree, start, unfinished } = prepared;
  if (brief.access !== 'write' || !isChange(outcome)) return false;
  if (outcome === 'changed' || !(unfinished || start.merging)) return true;
  return !isDeepStrictEqual(await worktree.snapshot(), start);
}

function isChange(outcome: AgentResult['outcome']): boolean {
  return outcome === 'changed' || outcome === 'reply';
}

async function finishChange(work: Work, first: AgentResult): Promise<Done> {
  const { job, brief, prepared, session, checkpoints } = work;
  let result = first;
  for (let round = 0; ; round++) {
    await prepared.worktree.unlock(prepared.worktree.item.state.branch);
    const message = withoutClosingKeywords(job.log.redact(result.title?.trim() || brief.commitMessage));
    const sealed = await sealWork(prepared, brief, message, job.notify);
    const head = 'head' in sealed ? sealed.head : null;
    const problem = 'problem' in sealed ? sealed.problem : head && (await check(work, head));
    if (!problem) return { result, head };
    if (round >= brief.checkRounds) throw new JobFailure(problem);
    job.log.note(`${problem.message} Giving it back to the agent (${round + 1} of ${brief.checkRounds}).`);
    const later = await checkpoints.during(() => session.runAgent(repairPrompt(brief, problem)));
    if (!isChange(later.outcome)) return { result: later, head: null };
    result = mergeResults(result, later);
  }
}

async function check(work: Work, head: string): Promise<Failure | null> {
  const { brief, prepared, session } = work;
  if (!brief.check) return null;
  const notSetUp = await setUp(prepared.worktree, session.runner, brief, cleanAt(head));
  if (notSetUp) return notSetUp;
  await prepared.worktree.item.update({ undo: cleanAt(head) });
  const failure = await session.runner.runCommand('check', brief.check);
  await prepared.worktree.undo();
  return failure;
}
