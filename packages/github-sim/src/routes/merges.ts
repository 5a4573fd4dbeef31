import { z } from 'zod';
import { copyCommit } from '../git/bare.ts';
import { commitTree, mergedTree } from '../git/merge.ts';
import { baseTip, mergePull, trialMerge, unmetRequirement } from '../model/merging.ts';
import { moveBranch } from '../model/pushes.ts';
import { requirementsOf } from '../model/rules.ts';
import type { Pull } from '../model/state.ts';
import { allow, allowAuthorOr, parse, pullOf, type RepoCall, type RepoRoutes } from '../server/call.ts';
import { found, NO_CONTENT, ok, Refusal } from '../server/reply.ts';
import { pageUrl } from '../views/issues.ts';

const mergeRequest = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(['merge', 'squash', 'rebase']).default('merge'),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});

const METHODS = {
  merge: { setting: 'allow_merge_commit', name: 'Merge commits' },
  squash: { setting: 'allow_squash_merge', name: 'Squash merges' },
  rebase: { setting: 'allow_rebase_merge', name: 'Rebase merges' },
} as const;

async function obstacle(
  { repo, role }: RepoCall,
  issue: Pull,
  method: keyof typeof METHODS,
): Promise<string | undefined> {
  const { setting, name } = METHODS[method];
  if (issue.pull.draft) return 'Pull Request is still a draft';
  if (!repo.settings[setting]) return `${name} are not allowed on this repository.`;
  const { conflicts, behind } = await trialMerge(issue);
  if (conflicts) return 'Pull Request is not mergeable';
  const required = requirementsOf(repo, issue.pull.base.ref, role);
  if (required.queue) return 'Changes must be made through the merge queue';
  if (required.noUpdate) return 'Cannot update this protected ref.';
  if (required.methods.some((allowed) => !allowed.includes(method)) || (required.linear && method === 'merge'))
    return `${name} are not allowed on this repository.`;
  if (required.signatures && method === 'rebase')
    return 'Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub.';
  if (required.upToDate && behind) return 'Head branch is out of date. Review and try the merge again.';
  return unmetRequirement(issue, required);
}

export const mergeRoutes: RepoRoutes = {
  'GET /pulls/{pull_number}/merge': (call) => {
    found(pullOf(call).pull.merged);
    return NO_CONTENT;
  },

  'PUT /pulls/{pull_number}/merge': async (call) => {
    const by = allow(call, 'write');
    const issue = pullOf(call);
    const { sha: expected, merge_method: method, ...wording } = parse(call.json, 'PullRequest', mergeRequest);
    if (issue.state === 'closed') throw new Refusal(405, 'Pull Request is not mergeable');
    if (expected !== undefined && expected !== issue.pull.head.sha) {
      throw new Refusal(409, 'Head branch was modified. Review and try the merge again.');
    }
    const reason = await obstacle(call, issue, method);
    if (reason) throw new Refusal(405, reason);
    const sha = await mergePull(by, issue, { method, title: wording.commit_title, message: wording.commit_message });
    if (!sha) throw new Refusal(405, "This branch can't be rebased");
    return ok({ sha, merged: true, message: 'Pull Request successfully merged' });
  },

  'PUT /pulls/{pull_number}/update-branch': async (call) => {
    const { repo } = call;
    const issue = pullOf(call);
    const { head, base, maintainerCanModify } = issue.pull;
    const by = head.repo === repo ? allow(call, 'write') : allowAuthorOr(call, issue, 'write');
    if (head.repo !== repo && by.actor !== head.repo.owner && !maintainerCanModify) {
      throw new Refusal(403, "user doesn't have permission to update head repository");
    }
    const input = parse(call.json, 'PullRequest', z.object({ expected_head_sha: z.string().default(head.sha) }));
    if (issue.state === 'closed') throw new Refusal(422, 'The pull request is closed.');
    if (input.expected_head_sha !== head.sha)
      throw new Refusal(422, "expected head sha didn't match current head ref.");
    if (!(await trialMerge(issue)).behind) throw new Refusal(422, 'There are no new commits on the base branch.');
    const tree = await mergedTree(repo, head.sha, baseTip(issue));
    if (!tree) throw new Refusal(422, 'merge conflict between base and head');
    const message = `Merge branch '${base.ref}' into ${head.ref}`;
    const sha = await commitTree(repo, { tree, parents: [head.sha, baseTip(issue)], message, author: by.actor });
    await copyCommit(repo, head.repo, sha);
    await moveBranch(by, head.repo, head.ref, sha);
    return { status: 202, body: { message: 'Updating pull request branch.', url: pageUrl(call.site, issue) } };
  },
};
