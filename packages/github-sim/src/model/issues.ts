import type { Issue, IssueEvent, Label, Milestone, Pull, Repo, StateReason, User, World } from './state.ts';
import { authoredBy, findRepo, nextId, sameName, timestamp } from './world.ts';

/** Who is changing which world. */
export interface Agency {
  world: World;
  actor: User;
}

export function isPull(issue: Issue): issue is Pull {
  return issue.pull !== undefined;
}

export function openPulls(repo: Repo): Pull[] {
  return repo.issues.filter(isPull).filter((issue) => issue.state === 'open');
}

export function openIssue({ world, actor }: Agency, repo: Repo, title: string, body: string | null): Issue {
  const issue: Issue = {
    ...authoredBy(world, actor),
    repo,
    number: repo.issues.length + 1,
    title,
    body: body || null,
    labels: [],
    assignees: [],
    state: 'open',
    stateReason: null,
    subIssues: [],
    blockedBy: [],
    blocking: [],
  };
  repo.issues.push(issue);
  return issue;
}

export function recordEvent(by: Agency, issue: Issue, event: string, details: IssueEvent['details'] = {}): void {
  issue.updatedAt = timestamp();
  issue.repo.events.push({ id: nextId(by.world), issue, event, actor: by.actor, createdAt: issue.updatedAt, details });
}

export function editText(by: Agency, issue: Issue, { title, body }: { title?: string; body?: string | null }): void {
  if (title !== undefined || body !== undefined)
    for (const run of issue.repo.workflowRuns) run.edited ||= run.commit.sha === issue.pull?.head.sha;
  if (title !== undefined && title !== issue.title) {
    recordEvent(by, issue, 'renamed', { rename: { from: issue.title, to: title } });
    issue.title = title;
  }
  if (body !== undefined && (body || null) !== issue.body) {
    issue.body = body || null;
    issue.updatedAt = timestamp();
    issue.edited = { at: issue.updatedAt, by: by.actor };
  }
}

export function closeIssue(by: Agency, issue: Issue, reason: StateReason = 'completed', commit?: string): void {
  if (issue.state === 'closed') return;
  issue.state = 'closed';
  issue.stateReason = issue.pull ? null : reason;
  recordEvent(by, issue, 'closed', { commit_id: commit, state_reason: issue.stateReason });
  issue.closed = { at: issue.updatedAt, by: by.actor };
}

export function reopenIssue(by: Agency, issue: Issue): void {
  if (issue.state === 'open') return;
  issue.state = 'open';
  issue.stateReason = issue.pull ? null : 'reopened';
  issue.closed = undefined;
  recordEvent(by, issue, 'reopened', { state_reason: issue.stateReason });
}

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w-]+)\/([\w.-]+))?#(\d+)\b/gi;

/** The issues that `text` names with a closing keyword. */
export function referencedIn(world: World, from: Repo, text: string): Issue[] {
  const named = [...text.matchAll(CLOSING)].flatMap(([, owner, name, number]) => {
    const repo = owner && name ? findRepo(world, owner, name) : from;
    return repo?.issues[Number(number) - 1] ?? [];
  });
  return [...new Set(named)].filter((issue) => !issue.pull && !issue.gone);
}

export function closeReferenced(by: Agency, from: Repo, text: string, commit?: string): void {
  for (const issue of referencedIn(by.world, from, text)) closeIssue(by, issue, 'completed', commit);
}

export function setMilestone(by: Agency, issue: Issue, milestone: Milestone | undefined): void {
  if (milestone === issue.milestone) return;
  if (issue.milestone) recordEvent(by, issue, 'demilestoned', { milestone: { title: issue.milestone.title } });
  if (milestone) recordEvent(by, issue, 'milestoned', { milestone: { title: milestone.title } });
  issue.milestone = milestone;
}

/** Leaves no event behind, and no link to it. */
export function removeIssue(world: World, issue: Issue, to?: Issue): void {
  issue.gone = { to };
  issue.repo.events = issue.repo.events.filter((event) => event.issue !== issue);
  for (const project of world.projects) project.items = project.items.filter((item) => item.issue !== issue);
  for (const child of issue.subIssues) child.parent = undefined;
  for (const other of [issue.parent ?? [], issue.blockedBy, issue.blocking].flat()) {
    for (const link of ['subIssues', 'blockedBy', 'blocking'] as const)
      other[link] = other[link].filter((linked) => linked !== issue);
  }
}

export function findLabel(repo: Repo, name: string): Label | undefined {
  return repo.labels.find((label) => sameName(label.name, name));
}

export function ensureLabel(world: World, repo: Repo, name: string): Label {
  const known = findLabel(repo, name);
  if (known) return known;
  const label = { id: nextId(world), name, color: 'ededed', description: null, default: false };
  repo.labels.push(label);
  return label;
}

/** Gives the issue exactly these labels, with an event for each difference. */
export function setLabels(by: Agency, issue: Issue, names: string[]): void {
  const before = issue.labels;
  const after = [...new Set(names.map((name) => ensureLabel(by.world, issue.repo, name)))];
  issue.labels = after;
  for (const { name, color } of before.filter((label) => !after.includes(label))) {
    recordEvent(by, issue, 'unlabeled', { label: { name, color } });
  }
  for (const { name, color } of after.filter((label) => !before.includes(label))) {
    recordEvent(by, issue, 'labeled', { label: { name, color } });
  }
}
