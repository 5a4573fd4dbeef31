import { progressOf } from '../model/actions.ts';
import type { CheckRun, Repo, WorkflowRun } from '../model/state.ts';
import type { Site } from '../server/incoming.ts';
import { nodeId, repoUrls, repoView, userView, type View } from './accounts.ts';

const WORKFLOW = { name: 'CI', path: '.github/workflows/ci.yml' };

export function workflowRunView(site: Site, repo: Repo, run: WorkflowRun): View {
  const { api, web } = repoUrls(site, repo);
  const url = `${api}/actions/runs/${run.id}`;
  const { sha, tree, message, author, committer } = run.commit;
  return {
    ...WORKFLOW,
    ...progressOf(repo, run),
    id: run.id,
    node_id: nodeId('WFR', run.id),
    workflow_id: repo.id,
    check_suite_id: run.suiteId,
    run_number: run.number,
    run_attempt: run.attempt,
    event: 'push',
    display_title: message.split('\n')[0],
    head_branch: run.branch,
    head_sha: sha,
    head_commit: {
      id: sha,
      tree_id: tree,
      message,
      timestamp: committer.date,
      author: { name: author.name, email: author.email },
      committer: { name: committer.name, email: committer.email },
    },
    actor: userView(site, run.author),
    pull_requests: [],
    repository: repoView(site, repo),
    head_repository: repoView(site, repo),
    created_at: run.createdAt,
    updated_at: run.updatedAt,
    url,
    html_url: `${web}/actions/runs/${run.id}`,
    jobs_url: `${url}/jobs`,
    logs_url: `${url}/logs`,
    artifacts_url: `${url}/artifacts`,
    cancel_url: `${url}/cancel`,
    rerun_url: `${url}/rerun`,
    check_suite_url: `${api}/check-suites/${run.suiteId}`,
    workflow_url: `${api}/actions/workflows/${repo.id}`,
  };
}

export function jobView(site: Site, repo: Repo, job: CheckRun): View {
  const { api, web } = repoUrls(site, repo);
  const { id, workflowRun: run, name, head_sha, status, conclusion, started_at, completed_at } = job;
  return {
    id,
    node_id: nodeId('CR', id),
    name,
    head_sha,
    status,
    conclusion,
    created_at: started_at,
    started_at,
    completed_at,
    run_id: run.id,
    run_attempt: job.attempt,
    workflow_name: WORKFLOW.name,
    head_branch: run.branch,
    url: `${api}/actions/jobs/${id}`,
    html_url: `${web}/actions/runs/${run.id}/job/${id}`,
    run_url: `${api}/actions/runs/${run.id}`,
    check_run_url: `${api}/check-runs/${id}`,
    steps: [],
    labels: ['ubuntu-latest'],
    runner_id: null,
    runner_name: null,
    runner_group_id: null,
    runner_group_name: null,
  };
}
