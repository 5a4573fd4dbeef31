import { z } from 'zod';
import { latestJobs, queuedJob, workflowRunOn } from '../model/actions.ts';
import { combine, latestStatuses, statusVerdict } from '../model/checks.ts';
import type { CheckRun } from '../model/state.ts';
import { authoredBy, timestamp } from '../model/world.ts';
import { allow, byId, parse, type RepoCall, type RepoRoutes, text } from '../server/call.ts';
import { paged } from '../server/listing.ts';
import { created, invalid, ok } from '../server/reply.ts';
import { repoUrls, repoView } from '../views/accounts.ts';
import { checkRunView, statusView } from '../views/checks.ts';
import { commitNamed } from './commits.ts';

const COMBINED_STATES = { passed: 'success', pending: 'pending', failed: 'failure' };

const newStatus = z.object({
  state: z.enum(['error', 'failure', 'pending', 'success']),
  context: z.string().default('default'),
  description: text('description', 140).nullable().default(null),
  target_url: z.string().nullable().default(null),
});

const instant = z.iso.datetime({ offset: true }).transform((value) => timestamp(new Date(value)));
const runChanges = z
  .object({
    name: z.string().min(1),
    status: z.enum(['queued', 'in_progress', 'completed', 'waiting', 'requested', 'pending']),
    conclusion: z.enum(['action_required', 'cancelled', 'failure', 'neutral', 'success', 'skipped', 'timed_out']),
    started_at: instant,
    completed_at: instant,
    external_id: z.string(),
    details_url: z.string(),
    output: z.object({ title: z.string(), summary: z.string(), text: z.string() }).partial(),
  })
  .partial();

/** A conclusion completes a run, and any other status takes its conclusion away. */
function changeRun(run: CheckRun, changes: z.infer<typeof runChanges>): CheckRun {
  const status = changes.conclusion ? 'completed' : (changes.status ?? run.status);
  const next = { ...run, ...changes, status, output: { ...run.output, ...changes.output } };
  if (status !== 'completed') return Object.assign(run, next, { conclusion: null, completed_at: null });
  if (!next.conclusion) throw invalid('CheckRun', { code: 'missing_field', field: 'conclusion' });
  return Object.assign(run, next, { completed_at: next.completed_at ?? timestamp() });
}

function runOf(call: RepoCall): CheckRun {
  return byId(call.repo.checkRuns, call.param('check_run_id'));
}

export const checkRoutes: RepoRoutes = {
  'POST /statuses/{sha}': async (call) => {
    const { world, actor } = allow(call, 'write', 404);
    const { target_url: targetUrl, ...input } = parse(call.json, 'Status', newStatus);
    const status = {
      ...authoredBy(world, actor),
      ...input,
      targetUrl,
      sha: await commitNamed(call, call.param('sha')),
    };
    call.repo.statuses.push(status);
    return created(statusView(call.site, call.repo, status));
  },

  'GET /commits/{ref}/statuses': async (call) => {
    const sha = await commitNamed(call, call.param('ref'), 404);
    const statuses = call.repo.statuses.filter((status) => status.sha === sha).reverse();
    return paged(call, statuses, (status) => statusView(call.site, call.repo, status));
  },

  'GET /commits/{ref}/status': async (call) => {
    const { site, repo } = call;
    const sha = await commitNamed(call, call.param('ref'), 404);
    const statuses = latestStatuses(repo, sha);
    const page = paged(call, statuses, (status) => statusView(site, repo, status));
    const commit_url = `${repoUrls(site, repo).api}/commits/${sha}`;
    const body = {
      state: COMBINED_STATES[combine(statuses.map(statusVerdict))],
      statuses: page.body,
      total_count: statuses.length,
      sha,
      repository: repoView(site, repo),
      commit_url,
      url: `${commit_url}/status`,
    };
    return { ...page, body };
  },

  'POST /check-runs': async (call) => {
    const { repo } = call;
    const by = allow(call, 'write');
    const input = parse(call.json, 'CheckRun', runChanges.required({ name: true }).extend({ head_sha: z.string() }));
    const { head_sha: named, ...changes } = input;
    const workflowRun = await workflowRunOn(by, repo, await commitNamed(call, named), input.name);
    const run = changeRun(queuedJob(by.world, workflowRun, input.name), changes);
    repo.checkRuns.push(run);
    return created(checkRunView(call.site, repo, run));
  },

  'GET /check-runs/{check_run_id}': (call) => ok(checkRunView(call.site, call.repo, runOf(call))),

  'PATCH /check-runs/{check_run_id}': (call) => {
    allow(call, 'write');
    return ok(checkRunView(call.site, call.repo, changeRun(runOf(call), parse(call.json, 'CheckRun', runChanges))));
  },

  'GET /commits/{ref}/check-runs': async (call) => {
    const { repo, query } = call;
    const sha = await commitNamed(call, call.param('ref'));
    const runs = (
      query.get('filter') === 'all' ? repo.checkRuns : repo.workflowRuns.flatMap((run) => latestJobs(repo, run))
    )
      .filter((run) => run.head_sha === sha && (query.get('check_name') ?? run.name) === run.name)
      .filter((run) => (query.get('status') ?? run.status) === run.status)
      .sort((one, other) => other.id - one.id);
    const page = paged(call, runs, (run) => checkRunView(call.site, repo, run));
    return { ...page, body: { total_count: runs.length, check_runs: page.body } };
  },
};
