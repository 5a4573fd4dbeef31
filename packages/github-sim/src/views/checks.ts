import type { CheckRun, CommitStatus, Repo, User } from '../model/state.ts';
import type { Site } from '../server/incoming.ts';
import { nodeId, repoUrls, userView, type View } from './accounts.ts';

const ACTIONS_APP_ID = 15_368;
const GITHUB: User = { id: 9919, login: 'github', createdAt: '2018-07-30T09:30:17Z' };

export function statusView(site: Site, repo: Repo, status: CommitStatus): View {
  return {
    id: status.id,
    node_id: nodeId('SC', status.id),
    url: `${repoUrls(site, repo).api}/statuses/${status.sha}`,
    avatar_url: null,
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: userView(site, status.author),
    created_at: status.createdAt,
    updated_at: status.updatedAt,
  };
}

export function checkRunView(site: Site, repo: Repo, { workflowRun, attempt: _, ...run }: CheckRun): View {
  const { api, web } = repoUrls(site, repo);
  const url = `${api}/check-runs/${run.id}`;
  const page = `${web}/actions/runs/${workflowRun.id}/job/${run.id}`;
  return {
    ...run,
    node_id: nodeId('CR', run.id),
    url,
    html_url: page,
    details_url: run.details_url ?? page,
    output: { ...run.output, annotations_count: 0, annotations_url: `${url}/annotations` },
    check_suite: { id: workflowRun.suiteId },
    pull_requests: [],
    app: {
      id: ACTIONS_APP_ID,
      node_id: nodeId('A', ACTIONS_APP_ID),
      slug: 'github-actions',
      name: 'GitHub Actions',
      description: null,
      owner: userView(site, GITHUB),
      external_url: `${site.web}/features/actions`,
      html_url: `${site.web}/apps/github-actions`,
      created_at: GITHUB.createdAt,
      updated_at: GITHUB.createdAt,
      permissions: { checks: 'write' },
      events: [],
    },
  };
}
