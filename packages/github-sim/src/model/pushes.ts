import { bareGit, copyCommit, isAncestor, readBranches, setDefaultBranch } from '../git/bare.ts';
import { changedFiles, readCommits } from '../git/history.ts';
import { type Agency, closeIssue, closeReferenced, isPull, openPulls, recordEvent } from './issues.ts';
import { requirementsOf } from './rules.ts';
import type { BranchTip, Pull, PullDetails, Repo } from './state.ts';
import { timestamp } from './world.ts';

/** What `head` adds to `base`. A fork's commits are first copied to the base repository. */
export async function compareTips(base: BranchTip, head: BranchTip): Promise<Pick<PullDetails, 'commits' | 'files'>> {
  await copyCommit(head.repo, base.repo, head.sha);
  const [commits, files] = await Promise.all([
    readCommits(base.repo, [`${base.sha}..${head.sha}`]),
    changedFiles(base.repo, base.sha, head.sha),
  ]);
  return { commits, files };
}

export async function publishPullRef({ repo, number, pull }: Pull): Promise<void> {
  await bareGit(repo, ['update-ref', `refs/pull/${number}/head`, pull.head.sha]);
}

/** Brings a pull request up to date with both of its branches. */
export async function refreshPull(issue: Pull): Promise<void> {
  const { head, base } = issue.pull;
  for (const tip of [head, base]) tip.sha = tip.repo.branches.get(tip.ref) ?? tip.sha;
  Object.assign(issue.pull, await compareTips(base, head));
  await publishPullRef(issue);
  issue.updatedAt = timestamp();
}

export function markMerged(by: Agency, issue: Pull, sha: string): void {
  recordEvent(by, issue, 'merged', { commit_id: sha });
  issue.pull.merged = { at: issue.updatedAt, by: by.actor, sha };
  closeIssue(by, issue);
  if (issue.pull.base.ref === issue.repo.defaultBranch) closeReferenced(by, issue.repo, issue.body ?? '');
}

/** Moves a branch, or deletes it when `sha` is undefined, with all that follows from a push. */
export async function moveBranch(by: Agency, repo: Repo, branch: string, sha: string | undefined): Promise<void> {
  const ref = `refs/heads/${branch}`;
  await bareGit(repo, sha ? ['update-ref', ref, sha] : ['update-ref', '-d', ref]);
  await noticePush(by, repo);
}

/** Its protection and the pull requests into it follow the branch. Those from it are closed. */
export async function renameBranch(by: Agency, repo: Repo, from: string, to: string): Promise<void> {
  await bareGit(repo, ['branch', '--move', '--', from, to]);
  if (repo.defaultBranch === from) await setDefaultBranch(repo, to);
  const protection = repo.protections.get(from);
  if (protection) repo.protections.set(to, protection).delete(from);
  for (const { pull } of openPulls(repo)) if (pull.base.ref === from) pull.base.ref = to;
  for (const [former, name] of repo.renamedBranches) if (name === from) repo.renamedBranches.set(former, to);
  repo.renamedBranches.set(from, to);
  await noticePush(by, repo);
}

/** Compares the branches on disk with those last seen, and does what GitHub does after a push. */
export async function noticePush(by: Agency, repo: Repo): Promise<void> {
  const before = repo.branches;
  repo.branches = readBranches(repo);
  const [first] = repo.branches.keys();
  if (first && !repo.branches.has(repo.defaultBranch)) await setDefaultBranch(repo, first);

  for (const branch of new Set([...before.keys(), ...repo.branches.keys()])) {
    const [from, to] = [before.get(branch), repo.branches.get(branch)];
    if (from === to) continue;
    repo.pushedAt = timestamp();
    await followHead(by, repo, branch, to);
    await followBase(by, repo, branch, to);
    if (branch !== repo.defaultBranch || !from || !to) continue;
    for (const commit of await readCommits(repo, [`${from}..${to}`])) {
      closeReferenced(by, repo, commit.message, commit.sha);
    }
  }
}

async function followHead(by: Agency, repo: Repo, branch: string, sha: string | undefined): Promise<void> {
  for (const issue of by.world.repos.flatMap(openPulls)) {
    const { head, base, reviews } = issue.pull;
    if (head.repo !== repo || head.ref !== branch) continue;
    if (!sha) {
      closeIssue(by, issue);
      continue;
    }
    await refreshPull(issue);
    if (!requirementsOf(base.repo, base.ref).dismissStaleReviews) continue;
    for (const review of reviews) if (review.state === 'APPROVED') review.state = 'DISMISSED';
  }
}

async function followBase(by: Agency, repo: Repo, branch: string, sha: string | undefined): Promise<void> {
  for (const issue of openPulls(repo).filter(({ pull }) => pull.base.ref === branch)) {
    if (!sha) await retargetOrClose(by, issue);
    else if (issue.pull.commits.length > 0 && (await isAncestor(repo, issue.pull.head.sha, sha))) {
      markMerged(by, issue, sha);
    }
  }
}

/** A pull request whose base was merged and then deleted moves to where that base went. */
async function retargetOrClose(by: Agency, issue: Pull): Promise<void> {
  const { base } = issue.pull;
  const below = issue.repo.issues
    .filter(isPull)
    .findLast(({ pull }) => pull.merged && pull.head.repo === base.repo && pull.head.ref === base.ref);
  if (!below) return closeIssue(by, issue);
  base.ref = below.pull.base.ref;
  await refreshPull(issue);
}
