import type { Mergeability } from '../model/merging.ts';
import type { BranchTip, Pull, Review, ReviewComment } from '../model/state.ts';
import type { Site } from '../server/incoming.ts';
import { authorView, nodeId, repoUrls, repoView, userView, type View } from './accounts.ts';
import { commentsOn, conversationView, issueUrl, pageUrl, pullUrl } from './issues.ts';

function links(targets: Record<string, string>): View {
  return Object.fromEntries(Object.entries(targets).map(([name, href]) => [name, { href }]));
}

function tipView(site: Site, { repo, ref, sha }: BranchTip): View {
  return {
    label: `${repo.owner.login}:${ref}`,
    ref,
    sha,
    user: userView(site, repo.owner),
    repo: repoView(site, repo),
  };
}

/** A pull request as lists show it. */
export function pullSummaryView(site: Site, issue: Pull): View {
  const { pull } = issue;
  const { api } = repoUrls(site, issue.repo);
  const [url, page] = [pullUrl(site, issue), pageUrl(site, issue)];
  const related = {
    issue: issueUrl(site, issue),
    comments: `${issueUrl(site, issue)}/comments`,
    commits: `${url}/commits`,
    review_comments: `${url}/comments`,
    review_comment: `${api}/pulls/comments{/number}`,
    statuses: `${api}/statuses/${pull.head.sha}`,
  };
  return {
    id: pull.id,
    url,
    diff_url: `${page}.diff`,
    patch_url: `${page}.patch`,
    ...Object.fromEntries(Object.entries(related).map(([name, href]) => [`${name}_url`, href])),
    ...conversationView(site, issue),
    merged_at: pull.merged?.at ?? null,
    merge_commit_sha: pull.merged?.sha ?? null,
    requested_reviewers: (pull.requestedReviewers ?? []).map((user) => userView(site, user)),
    requested_teams: [],
    head: tipView(site, pull.head),
    base: tipView(site, pull.base),
    auto_merge: null,
    _links: links({ self: url, html: page, ...related }),
  };
}

export function pullView(site: Site, issue: Pull, { mergeable, state }: Mergeability): View {
  const { merged, files, commits, maintainerCanModify } = issue.pull;
  return {
    ...pullSummaryView(site, issue),
    merged: Boolean(merged),
    merged_by: merged ? userView(site, merged.by) : null,
    mergeable,
    rebaseable: mergeable,
    mergeable_state: state,
    maintainer_can_modify: maintainerCanModify,
    comments: commentsOn(issue).length,
    review_comments: issue.repo.reviewComments.filter((comment) => comment.issue === issue).length,
    commits: commits.length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
    changed_files: files.length,
  };
}

export function reviewView(site: Site, issue: Pull, review: Review): View {
  const html = `${pageUrl(site, issue)}#pullrequestreview-${review.id}`;
  return {
    id: review.id,
    node_id: nodeId('PRR', review.id),
    ...authorView(site, issue.repo, review.author),
    body: review.body,
    state: review.state,
    commit_id: review.commitId,
    submitted_at: review.submittedAt,
    html_url: html,
    pull_request_url: pullUrl(site, issue),
    _links: links({ html, pull_request: pullUrl(site, issue) }),
  };
}

export function reviewCommentView(site: Site, comment: ReviewComment): View {
  const { id, issue, anchor } = comment;
  const self = `${repoUrls(site, issue.repo).api}/pulls/comments/${id}`;
  const html = `${pageUrl(site, issue)}#discussion_r${id}`;
  return {
    id,
    node_id: nodeId('PRRC', id),
    url: self,
    html_url: html,
    pull_request_url: pullUrl(site, issue),
    pull_request_review_id: comment.review.id,
    in_reply_to_id: comment.inReplyTo,
    ...authorView(site, issue.repo, comment.author),
    body: comment.body,
    commit_id: comment.commitId,
    original_commit_id: comment.commitId,
    path: anchor.path,
    diff_hunk: anchor.hunk,
    subject_type: anchor.line ? 'line' : 'file',
    position: anchor.position,
    original_position: anchor.position,
    side: anchor.side,
    line: anchor.line,
    original_line: anchor.line,
    start_side: anchor.startLine ? anchor.side : null,
    start_line: anchor.startLine ?? null,
    original_start_line: anchor.startLine ?? null,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
    _links: links({ self, html, pull_request: pullUrl(site, issue) }),
  };
}
