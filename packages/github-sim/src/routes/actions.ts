import { failedJobs, latestJobs, progressOf, rerunFailedJobs } from '../model/actions.ts';
import type { WorkflowRun } from '../model/state.ts';
import { allow, byId, type RepoCall, type RepoRoutes, type Routes } from '../server/call.ts';
import { paged } from '../server/listing.ts';
import { created, ok, Refusal } from '../server/reply.ts';
import { jobView, workflowRunView } from '../views/actions.ts';

function runOf(call: RepoCall): WorkflowRun {
  return byId(call.repo.workflowRuns, call.param('run_id'));
}

export const actionsRoutes: RepoRoutes = {
  'GET /actions/runs': (call) => {
    const { site, repo, query } = call;
    const runs = repo.workflowRuns.filter(({ commit }) => (query.get('head_sha') ?? commit.sha) === commit.sha);
    const page = paged(call, runs.toReversed(), (run) => workflowRunView(site, repo, run));
    return { ...page, body: { total_count: runs.length, workflow_runs: page.body } };
  },

  'GET /actions/runs/{run_id}': (call) => ok(workflowRunView(call.site, call.repo, runOf(call))),

  'GET /actions/runs/{run_id}/jobs': (call) => {
    const { site, repo, query } = call;
    const run = runOf(call);
    const jobs =
      query.get('filter') === 'all' ? repo.checkRuns.filter((job) => job.workflowRun === run) : latestJobs(repo, run);
    const page = paged(call, jobs, (job) => jobView(site, repo, job));
    return { ...page, body: { total_count: jobs.length, jobs: page.body } };
  },

  'POST /actions/runs/{run_id}/rerun-failed-jobs': (call) => {
    const { repo } = call;
    const { world } = allow(call, 'write');
    const run = runOf(call);
    if (progressOf(repo, run).status !== 'completed') throw new Refusal(403, 'This workflow is already running');
    if (failedJobs(repo, run).length === 0) throw new Refusal(403, 'This workflow run cannot be retried');
    rerunFailedJobs(world, repo, run);
    return created({});
  },

  'GET /actions/jobs/{job_id}': (call) =>
    ok(jobView(call.site, call.repo, byId(call.repo.checkRuns, call.param('job_id')))),

  'GET /actions/jobs/{job_id}/logs': (call) => {
    allow(call, 'read');
    const { id } = byId(call.repo.checkRuns, call.param('job_id'));
    return { status: 302, headers: { location: `${call.site.web}/_logs/${id}` } };
  },
};

/** Stands in for the storage host that GitHub redirects to, which needs no token. */
export const logRoutes: Routes = {
  'GET /_logs/{job_id}': ({ world, param }) => {
    const runs = world.repos.flatMap((repo) => repo.checkRuns);
    const { output } = byId(runs, param('job_id'));
    return { status: 200, headers: { 'content-type': 'text/plain' }, body: output.text ?? output.summary ?? '' };
  },
};
