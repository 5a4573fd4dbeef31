import { ForgeError, type RerunState, type Reruns } from '@nightcrew/forge';
import { z } from 'zod';
import type { RepoRoutes } from './repo-routes.ts';

const attempt = z.number().default(1);

const runSchema = z.object({
  id: z.number(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  run_attempt: attempt,
});
const runsShape = z.object({ workflow_runs: z.array(runSchema) }).transform((page) => page.workflow_runs);

const jobSchema = z.object({ id: z.number(), name: z.string(), run_attempt: attempt });
const jobsShape = z.object({ jobs: z.array(jobSchema) }).transform((page) => page.jobs);

type Run = z.infer<typeof runSchema>;
type Job = z.infer<typeof jobSchema>;

/** Actions counts a workflow run's attempts, which is how a repeat knows that there has been a re-run already. */
export class GitHubReruns implements Reruns {
  constructor(private readonly routes: RepoRoutes) {}

  async on(head: string): Promise<Map<number, RerunState>> {
    try {
      return new Map((await this.#jobs(head)).map(({ id, state }) => [id, state]));
    } catch (error) {
      if (error instanceof ForgeError && !error.passing) return new Map();
      throw error;
    }
  }

  async start(head: string, jobIds: number[]): Promise<void> {
    const ready = (await this.#jobs(head)).filter(({ id, state }) => state === 'ready' && jobIds.includes(id));
    for (const runId of new Set(ready.map((job) => job.runId))) {
      await this.routes.write('POST /actions/runs/{runId}/rerun-failed-jobs', { runId }, z.unknown()).catch((error) => {
        // Somebody has just done the same.
        if (!(error instanceof ForgeError && /already running/i.test(error.message))) throw error;
      });
    }
  }

  async #jobs(head: string): Promise<{ id: number; runId: number; state: RerunState }[]> {
    const found = [];
    for (const run of await this.routes.list('/actions/runs', { head_sha: head }, runsShape)) {
      if (run.conclusion === 'success' && run.run_attempt === 1) continue;
      const jobs = await this.routes.list('/actions/runs/{runId}/jobs', { runId: run.id, filter: 'all' }, jobsShape);
      found.push(...jobs.map((job) => ({ id: job.id, runId: run.id, state: stateOf(job, jobs, run) })));
    }
    return found;
  }
}

function stateOf(job: Job, jobs: Job[], run: Run): RerunState {
  const isReplaced = jobs.some(({ name, run_attempt }) => name === job.name && run_attempt > job.run_attempt);
  if (run.status !== 'completed' || isReplaced) return 'running';
  return run.run_attempt === 1 ? 'ready' : 'spent';
}
