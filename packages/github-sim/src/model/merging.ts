import { isAncestor } from '../git/bare.ts';
import { commitTree, type MergeMethod, mergedTree, rebase } from '../git/merge.ts';
import { unverified } from '../git/signatures.ts';
import { combine, verdictsOn } from './checks.ts';
import type { Agency } from './issues.ts';
import { markMerged, moveBranch } from './pushes.ts';
import { type Requirements, requirementsOf } from './rules.ts';
import type { Pull, PullDetails } from './state.ts';
import { atLeast, roleOn } from './world.ts';

type Trial = NonNullable<PullDetails['trial']>;

export interface Mergeability {
  mergeable: boolean | null;
  state: string;
}

export const UNKNOWN_MERGEABILITY: Mergeability = { mergeable: null, state: 'unknown' };

export function baseTip({ repo, pull }: Pull): string {
  return repo.branches.get(pull.base.ref) ?? pull.base.sha;
}

export async function trialMerge(issue: Pull): Promise<Trial> {
  const { repo, pull } = issue;
  const base = baseTip(issue);
  const of = `${base} ${pull.head.sha}`;
  if (pull.trial?.of !== of) {
    const behind = !(await isAncestor(repo, base, pull.head.sha));
    pull.trial = { of, behind, conflicts: behind && !(await mergedTree(repo, base, pull.head.sha)) };
  }
  const { trial } = pull;
  // The rule or a key may be new though neither branch has moved.
  trial.unsigned = requirementsOf(repo, pull.base.ref).signatures && (await unverified(repo, pull.commits)).length > 0;
  return trial;
}

/** GitHub works this out in the background, so the first read after either branch moves gets no answer. */
export async function readMergeability(issue: Pull): Promise<Mergeability> {
  if (issue.state === 'closed') return UNKNOWN_MERGEABILITY;
  const known = issue.pull.trial;
  const trial = await trialMerge(issue);
  return trial === known ? { mergeable: !trial.conflicts, state: mergeState(issue, trial) } : UNKNOWN_MERGEABILITY;
}

function mergeState(issue: Pull, trial: Trial): string {
  const { repo, pull } = issue;
  const required = requirementsOf(repo, pull.base.ref);
  if (trial.conflicts) return 'dirty';
  if (pull.draft) return 'draft';
  if (required.upToDate && trial.behind) return 'behind';
  // Unconfirmed for a queue, but the harder case for a client.
  if (required.queue || unmetRequirement(issue, required)) return 'blocked';
  return verdictsOn(repo, pull.head.sha).every((verdict) => verdict === 'passed') ? 'clean' : 'unstable';
}

/** Null where the branch asks for no review. Only the latest verdict of each writer counts. */
export function reviewDecision(
  { repo, pull }: Pull,
  required: Requirements,
): 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED' | null {
  if (!required.pullRequest) return null;
  const counted = pull.reviews.filter(
    ({ author, state }) =>
      state !== 'COMMENTED' && state !== 'PENDING' && atLeast(roleOn(repo, author, author.lastRole), 'write'),
  );
  const verdicts = [...new Map(counted.map(({ author, state }) => [author, state])).values()];
  if (verdicts.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
  if (required.approvals === 0) return null;
  return verdicts.filter((state) => state === 'APPROVED').length >= required.approvals ? 'APPROVED' : 'REVIEW_REQUIRED';
}

/** The first review, signature or check that stands in the way, in GitHub's words. */
export function unmetRequirement(issue: Pull, required: Requirements): string | undefined {
  const decision = reviewDecision(issue, required);
  if (decision === 'CHANGES_REQUESTED') return '1 review requesting changes by reviewers with write access.';
  if (decision === 'REVIEW_REQUIRED') {
    const reviews = required.approvals === 1 ? 'review is' : 'reviews are';
    return `At least ${required.approvals} approving ${reviews} required by reviewers with write access.`;
  }
  if (required.signatures && issue.pull.trial?.unsigned) return 'Commits must have verified signatures.';
  for (const name of required.checks) {
    const verdict = combine(verdictsOn(issue.repo, issue.pull.head.sha, name));
    if (verdict === 'passed') continue;
    return `Required status check "${name}" is ${verdict === 'failed' ? 'failing' : 'expected'}.`;
  }
  return undefined;
}

export interface MergeRequest {
  method: MergeMethod;
  title?: string;
  message?: string;
}

async function mergeCommit(by: Agency, issue: Pull, request: MergeRequest): Promise<string | undefined> {
  const { repo, number, title } = issue;
  const { head, commits } = issue.pull;
  const base = baseTip(issue);
  if (request.method === 'rebase') return rebase(repo, base, head.sha);
  const tree = await mergedTree(repo, base, head.sha);
  if (!tree) return undefined;
  const usual =
    request.method === 'squash'
      ? {
          // GitHub's default setting, `COMMIT_OR_PR_TITLE`.
          title: `${commits.length === 1 ? commits[0]?.message.split('\n')[0] : title} (#${number})`,
          message: commits.map((commit) => `* ${commit.message}`).join('\n\n'),
          parents: [base],
          author: issue.author,
        }
      : {
          title: `Merge pull request #${number} from ${head.repo.owner.login}/${head.ref}`,
          message: title,
          parents: [base, head.sha],
          author: by.actor,
        };
  const message = `${request.title ?? usual.title}\n\n${request.message ?? usual.message}`;
  return commitTree(repo, { tree, parents: usual.parents, author: usual.author, message });
}

/** Lands the pull request and returns the base's new tip, or undefined on a conflict. It checks no rule. */
export async function mergePull(by: Agency, issue: Pull, request: MergeRequest): Promise<string | undefined> {
  const { repo } = issue;
  const { head, base } = issue.pull;
  const sha = await mergeCommit(by, issue, request);
  if (!sha) return undefined;
  base.sha = baseTip(issue);
  markMerged(by, issue, sha);
  await moveBranch(by, repo, base.ref, sha);
  const disposable = head.repo === repo && head.ref !== repo.defaultBranch;
  if (repo.settings.delete_branch_on_merge && disposable) await moveBranch(by, repo, head.ref, undefined);
  return sha;
}
