import { readCommit } from '../git/history.ts';
import { latestRuns } from './checks.ts';
import type { Agency } from './issues.ts';
import type { CheckRun, Repo, WorkflowRun, World } from './state.ts';
import { authoredBy, nextId, timestamp } from './world.ts';

/** Worst first. A run ends as its worst job did. */
const FAILURES = ['failure', 'timed_out', 'cancelled', 'action_required'];

/**
 * A repository has one workflow, whose run on a commit begins with the first job that is reported. A finished job that is
 * reported again after an edit of its pull request begins another.
 */
export async function workflowRunOn(
  { world, actor }: Agency,
  repo: Repo,
  sha: string,
  name: string,
): Promise<WorkflowRun> {
  const commit = await readCommit(repo, sha);
  const job = latestRuns(repo, sha).find((run) => run.name === name);
  const known = job?.workflowRun ?? repo.workflowRuns.findLast((run) => run.commit.sha === sha);
  if (known && !(known.edited && job?.status === 'completed')) return known;
  const [branch = null] = [...repo.branches].find(([, tip]) => tip === sha) ?? [];
  const number = repo.workflowRuns.length + 1;
  const run = { ...authoredBy(world, actor), number, suiteId: nextId(world), commit, branch, attempt: 1 };
  repo.workflowRuns.push(run);
  return run;
}

export function queuedJob(world: World, workflowRun: WorkflowRun, name: string): CheckRun {
  return {
    id: nextId(world),
    workflowRun,
    attempt: workflowRun.attempt,
    head_sha: workflowRun.commit.sha,
    name,
    status: 'queued',
    conclusion: null,
    started_at: timestamp(),
    completed_at: null,
    external_id: '',
    details_url: null,
    output: { title: null, summary: null, text: null },
  };
}

export function latestJobs(repo: Repo, run: WorkflowRun): CheckRun[] {
  const jobs = repo.checkRuns.filter(({ workflowRun }) => workflowRun === run);
  return [...new Map(jobs.map((job) => [job.name, job])).values()];
}

export function failedJobs(repo: Repo, run: WorkflowRun): CheckRun[] {
  return latestJobs(repo, run).filter(({ conclusion }) => FAILURES.includes(conclusion ?? ''));
}

export function progressOf(repo: Repo, run: WorkflowRun): { status: string; conclusion: string | null } {
  const jobs = latestJobs(repo, run);
  if (jobs.some(({ status }) => status !== 'completed'))
    return { status: jobs.every(({ status }) => status === 'queued') ? 'queued' : 'in_progress', conclusion: null };
  const worst = FAILURES.find((failure) => jobs.some(({ conclusion }) => conclusion === failure));
  return { status: 'completed', conclusion: worst ?? 'success' };
}

/** Nothing runs the new jobs: they stay queued until somebody reports on them, as on the first ones. */
export function rerunFailedJobs(world: World, repo: Repo, run: WorkflowRun): void {
  Object.assign(run, { attempt: run.attempt + 1, updatedAt: timestamp() });
  repo.checkRuns.push(...failedJobs(repo, run).map(({ name }) => queuedJob(world, run, name)));
}
