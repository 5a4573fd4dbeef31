import { type AgentResult, type Brief, type Failure, withoutClosingKeywords } from '@nightcrew/protocol';
import type { Prepared } from '../git/prepare.ts';
import { cleanAt } from '../git/snapshot.ts';
import { JobFailure } from '../job-failure.ts';
import { type Doubt, findDoubts } from '../publish/doubts.ts';
import { findObstacle, type Left, listed } from '../publish/obstacles.ts';
import { readLeft, sealWork } from '../publish/seal.ts';
import { runSetup } from '../setup.ts';
import type { Checkpoints } from './checkpoints.ts';
import type { Job } from './job.ts';
import { mergeResults, questionPrompt, repairPrompt, withLeftOut } from './prompts.ts';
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

export function isChange(outcome: AgentResult['outcome']): boolean {
  return outcome === 'changed' || outcome === 'reply';
}

/** Gives the work back to the agent until it can be published: once with a question, and at each problem. */
export async function finishChange(work: Work, first: AgentResult): Promise<Done> {
  const { job, brief, prepared, session, checkpoints } = work;
  const { item } = prepared.worktree;
  let [result, latest] = [first, first];
  let [repairs, mayAsk] = [0, brief.checkRounds > 0];
  for (;;) {
    const title = latest.title?.trim() || result.title?.trim() || brief.commitMessage;
    const message = withoutClosingKeywords(job.log.redact(title));
    const { doubts, head, problem } = await tryToPublish(work, result, message, mayAsk);
    if (head !== undefined) {
      if (doubts.length > 0)
        await item.update({ mentioned: [...item.state.mentioned, ...doubts.map(({ key }) => key)] });
      return { result: withLeftOut(result, doubts), head };
    }
    if (problem && repairs++ >= brief.checkRounds) throw new JobFailure(problem);
    if (problem) job.log.note(`${problem.message} Giving it back to the agent (${repairs} of ${brief.checkRounds}).`);
    else job.log.note(`Asking the agent about ${listed(doubts.map(({ name }) => name)).replaceAll('\n', ', ')}.`);
    mayAsk &&= problem !== undefined;
    const prompt = problem ? repairPrompt(brief, problem) : questionPrompt(brief, doubts);
    latest = await checkpoints.during(() => session.runAgent(prompt));
    if (!isChange(latest.outcome)) return { result: latest, head: null };
    result = mergeResults(result, latest);
  }
}

/** With neither a head nor a problem, the doubts are to be put to the agent. */
type Tried = { doubts: Doubt[]; head?: string | null; problem?: Failure };

async function tryToPublish(work: Work, result: AgentResult, message: string, mayAsk: boolean): Promise<Tried> {
  const { job, brief, prepared, session } = work;
  const sealing = { prepared, brief, runner: session.runner, notify: job.notify };
  await prepared.worktree.unlock(prepared.worktree.item.state.branch);
  const left = await readLeft(sealing);
  const obstacle = await findObstacle(left);
  if (obstacle) return { doubts: [], problem: obstacle };
  // Whatever was made on the way to a plain answer was never meant for a change.
  const doubts = result.outcome === 'changed' || left.changes.length > 0 ? await doubtsAbout(work, left) : [];
  if (doubts.length > 0 && mayAsk) return { doubts };
  const sealed = await sealWork(sealing, left, message);
  const problem = 'head' in sealed && sealed.head && (await check(work, sealed.head));
  return { doubts, ...(problem ? { problem } : sealed) };
}

async function doubtsAbout({ job, prepared }: Work, left: Left): Promise<Doubt[]> {
  const { doubts, byproducts } = await findDoubts(left, prepared.start.head);
  if (byproducts.length > 0) job.log.note(`Git ignores these new files, so they stay here:\n${listed(byproducts)}`);
  return doubts;
}

async function check({ brief, prepared: { worktree }, session }: Work, head: string): Promise<Failure | null> {
  const command = brief.check;
  if (!command) return null;
  const notSetUp = await runSetup(worktree, session.runner, brief, cleanAt(head));
  if (notSetUp) return notSetUp;
  return worktree.recordLeftovers(cleanAt(head), async () => {
    const failure = await session.runner.runCommand('check', command);
    await worktree.restore(cleanAt(head));
    return failure;
  });
}
