import { GraphQLError } from 'graphql';
import { resolveCommit } from '../git/bare.ts';
import { combine, verdictsOn } from '../model/checks.ts';
import { isPull, referencedIn } from '../model/issues.ts';
import { queueEntryOf, queueOf } from '../model/merge-queue.ts';
import { reviewDecision } from '../model/merging.ts';
import { requirementsOf } from '../model/rules.ts';
import type { Issue, Pull, QueueEntry, Repo, User } from '../model/state.ts';
import { fullName } from '../model/world.ts';
import type { Call } from '../server/call.ts';
import { isBot, nodeId, type View } from '../views/accounts.ts';
import { commentsOn, issueNodeId, pageUrl } from '../views/issues.ts';

type Refusal = 'NOT_FOUND' | 'FORBIDDEN' | 'UNPROCESSABLE' | 'INSUFFICIENT_SCOPES';

export function refuse(type: Refusal, message: string): never {
  throw new GraphQLError(message, { extensions: { type } });
}

export function unresolved(id: string): never {
  return refuse('NOT_FOUND', `Could not resolve to a node with the global id of '${id}'`);
}

type Paging = { first?: number; after?: string | null };

export function connection<T>(rows: T[], view: (row: T) => unknown): (paging: Paging) => View {
  return ({ first, after }) => {
    if (!first || first > 100) refuse('UNPROCESSABLE', 'You must provide a `first` value between 1 and 100.');
    const start = after ? Number(atob(after)) : 0;
    const end = Math.min(start + first, rows.length);
    const pageInfo = { hasNextPage: end < rows.length, endCursor: end > start ? btoa(String(end)) : null };
    return { nodes: rows.slice(start, end).map(view), pageInfo, totalCount: rows.length };
  };
}

/** Unlike REST, GraphQL leaves `[bot]` off a bot's login, and has no ghost. */
function actorNode(user: User): View | null {
  if (user.deleted) return null;
  return { __typename: isBot(user) ? 'Bot' : 'User', login: user.login.replace(/\[bot\]$/, '') };
}

export function queueEntryNode(call: Call, entry: QueueEntry): View {
  return {
    id: nodeId('MQE', entry.id),
    position: queueOf(entry.issue).indexOf(entry) + 1,
    state: 'QUEUED',
    enqueuedAt: entry.enqueued.at,
    enqueuer: actorNode(entry.enqueued.by),
    pullRequest: () => issueNode(call, entry.issue),
  };
}

const ROLLUPS = { passed: 'SUCCESS', pending: 'PENDING', failed: 'FAILURE' };

function rollupOn(repo: Repo, sha: string): View | null {
  const verdicts = verdictsOn(repo, sha);
  return verdicts.length > 0 ? { state: ROLLUPS[combine(verdicts)] } : null;
}

function issueFields(call: Call, { stateReason, parent, blockedBy, subIssues }: Issue): View {
  return {
    __typename: 'Issue',
    stateReason: stateReason?.toUpperCase(),
    parent: () => parent && issueNode(call, parent),
    blockedBy: connection(blockedBy, (blocker) => issueNode(call, blocker)),
    subIssuesSummary: {
      total: subIssues.length,
      completed: subIssues.filter(({ state }) => state === 'closed').length,
    },
  };
}

function pullFields(call: Call, issue: Pull): View {
  const { merged, draft, head, base } = issue.pull;
  const required = requirementsOf(issue.repo, base.ref);
  const entry = queueEntryOf(issue);
  const closes = base.ref === issue.repo.defaultBranch ? referencedIn(call.world, issue.repo, issue.body ?? '') : [];
  return {
    __typename: 'PullRequest',
    statusCheckRollup: rollupOn(issue.repo, head.sha),
    closingIssuesReferences: connection(closes, (closed) => issueNode(call, closed)),
    merged: Boolean(merged),
    isDraft: draft,
    baseRefName: base.ref,
    headRefName: head.ref,
    headRefOid: head.sha,
    reviewDecision: reviewDecision(issue, required),
    isMergeQueueEnabled: Boolean(required.queue),
    isInMergeQueue: Boolean(entry),
    mergeQueueEntry: entry && queueEntryNode(call, entry),
  };
}

export function issueNode(call: Call, issue: Issue): View {
  return {
    id: issueNodeId(issue),
    number: issue.number,
    title: issue.title,
    body: issue.body ?? '',
    url: pageUrl(call.site, issue),
    state: issue.pull?.merged ? 'MERGED' : issue.state.toUpperCase(),
    author: actorNode(issue.author),
    editor: issue.edited && actorNode(issue.edited.by),
    createdAt: issue.createdAt,
    updatedAt: issue.updatedAt,
    lastEditedAt: issue.edited?.at,
    closedAt: issue.closed?.at,
    milestone: issue.milestone,
    assignees: connection(issue.assignees, actorNode),
    labels: connection(issue.labels, (label) => label),
    comments: () => ({ totalCount: commentsOn(issue).length }),
    repository: () => repoNode(call, issue.repo),
    ...(isPull(issue) ? pullFields(call, issue) : issueFields(call, issue)),
  };
}

export function repoNode(call: Call, repo: Repo): View {
  const numbered =
    (kind: string, fits: (issue: Issue) => boolean) =>
    ({ number }: { number: number }): View => {
      const issue = repo.issues[number - 1];
      if (issue && !issue.gone && fits(issue)) return issueNode(call, issue);
      return refuse('NOT_FOUND', `Could not resolve to ${kind} with the number of ${number}.`);
    };
  return {
    id: nodeId('R', repo.id),
    nameWithOwner: fullName(repo),
    object: async ({ oid }: { oid: string }) =>
      (await resolveCommit(repo, oid)) && { __typename: 'Commit', oid, statusCheckRollup: rollupOn(repo, oid) },
    issue: numbered('an Issue', (issue) => !isPull(issue)),
    pullRequest: numbered('a PullRequest', isPull),
    issueOrPullRequest: numbered('an issue or pull request', () => true),
  };
}
