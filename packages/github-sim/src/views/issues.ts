import type { Comment, Issue, IssueEvent, Label, Milestone, Reaction, Repo } from '../model/state.ts';
import type { Site } from '../server/incoming.ts';
import { authorView, encodePath, nodeId, repoUrls, userView, type View } from './accounts.ts';

export function issueUrl(site: Site, { repo, number }: Issue): string {
  return `${repoUrls(site, repo).api}/issues/${number}`;
}

export function pullUrl(site: Site, { repo, number }: Issue): string {
  return `${repoUrls(site, repo).api}/pulls/${number}`;
}

export function pageUrl(site: Site, { repo, number, pull }: Issue): string {
  return `${repoUrls(site, repo).web}/${pull ? 'pull' : 'issues'}/${number}`;
}

export function issueNodeId({ id, pull }: Issue): string {
  return pull ? nodeId('PR', pull.id) : nodeId('I', id);
}

export function commentsOn(issue: Issue): Comment[] {
  return issue.repo.comments.filter((comment) => comment.issue === issue);
}

export function labelView(site: Site, repo: Repo, label: Label): View {
  return {
    ...label,
    node_id: nodeId('LA', label.id),
    url: `${repoUrls(site, repo).api}/labels/${encodePath(label.name)}`,
    archived_at: null,
    archived_by: null,
  };
}

export function milestoneView(site: Site, repo: Repo, milestone: Milestone): View {
  const { id, number, title, description, state, author, createdAt, updatedAt, dueOn } = milestone;
  const { api, web } = repoUrls(site, repo);
  const issues = repo.issues.filter((issue) => issue.milestone === milestone && !issue.gone);
  const open = issues.filter((issue) => issue.state === 'open').length;
  return {
    id,
    number,
    title,
    description,
    state,
    node_id: nodeId('MI', id),
    url: `${api}/milestones/${number}`,
    html_url: `${web}/milestone/${number}`,
    labels_url: `${api}/milestones/${number}/labels`,
    creator: userView(site, author),
    open_issues: open,
    closed_issues: issues.length - open,
    created_at: createdAt,
    updated_at: updatedAt,
    closed_at: state === 'closed' ? updatedAt : null,
    due_on: dueOn,
  };
}

/** The fields that an issue and a pull request share. */
export function conversationView(site: Site, issue: Issue): View {
  const assignees = issue.assignees.map((user) => userView(site, user));
  return {
    node_id: issueNodeId(issue),
    number: issue.number,
    html_url: pageUrl(site, issue),
    comments_url: `${issueUrl(site, issue)}/comments`,
    state: issue.state,
    title: issue.title,
    body: issue.body,
    ...authorView(site, issue.repo, issue.author),
    labels: issue.labels.map((label) => labelView(site, issue.repo, label)),
    assignee: assignees[0] ?? null,
    assignees,
    milestone: issue.milestone ? milestoneView(site, issue.repo, issue.milestone) : null,
    locked: false,
    active_lock_reason: null,
    draft: issue.pull?.draft,
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closed?.at ?? null,
  };
}

function relationsView(site: Site, { parent, subIssues, blockedBy, blocking }: Issue): View {
  const open = (issues: Issue[]): number => issues.filter((issue) => issue.state === 'open').length;
  const total = subIssues.length;
  const completed = total - open(subIssues);
  return {
    parent_issue_url: parent && issueUrl(site, parent),
    sub_issues_summary: { total, completed, percent_completed: total && Math.floor((100 * completed) / total) },
    issue_dependencies_summary: {
      blocked_by: open(blockedBy),
      blocking: open(blocking),
      total_blocked_by: blockedBy.length,
      total_blocking: blocking.length,
    },
  };
}

export function issueView(site: Site, issue: Issue): View {
  const url = issueUrl(site, issue);
  const page = pageUrl(site, issue);
  const pullRequest = issue.pull && {
    url: pullUrl(site, issue),
    html_url: page,
    diff_url: `${page}.diff`,
    patch_url: `${page}.patch`,
    merged_at: issue.pull.merged?.at ?? null,
  };
  return {
    id: issue.id,
    url,
    repository_url: repoUrls(site, issue.repo).api,
    labels_url: `${url}/labels{/name}`,
    events_url: `${url}/events`,
    timeline_url: `${url}/timeline`,
    ...conversationView(site, issue),
    state_reason: issue.stateReason,
    closed_by: issue.closed ? userView(site, issue.closed.by) : null,
    comments: commentsOn(issue).length,
    performed_via_github_app: null,
    ...(pullRequest ? { pull_request: pullRequest } : relationsView(site, issue)),
  };
}

export function eventView(site: Site, { id, issue, event, actor, createdAt, details }: IssueEvent): View {
  const { api } = repoUrls(site, issue.repo);
  return {
    id,
    node_id: nodeId('E', id),
    url: `${api}/issues/events/${id}`,
    actor: userView(site, actor),
    event,
    ...details,
    commit_id: details.commit_id ?? null,
    commit_url: details.commit_id ? `${api}/commits/${details.commit_id}` : null,
    created_at: createdAt,
    performed_via_github_app: null,
  };
}

export function commentView(site: Site, { id, issue, author, body, createdAt, updatedAt }: Comment): View {
  return {
    id,
    node_id: nodeId('IC', id),
    url: `${repoUrls(site, issue.repo).api}/issues/comments/${id}`,
    html_url: `${pageUrl(site, issue)}#issuecomment-${id}`,
    issue_url: issueUrl(site, issue),
    ...authorView(site, issue.repo, author),
    body,
    created_at: createdAt,
    updated_at: updatedAt,
    performed_via_github_app: null,
  };
}

export function reactionView(site: Site, { id, author, content, createdAt }: Reaction): View {
  return { id, node_id: nodeId('REA', id), user: userView(site, author), content, created_at: createdAt };
}
