import { z } from 'zod';
import { askGit } from '../git/bare.ts';
import { editText, isPull, openIssue, openPulls } from '../model/issues.ts';
import { readMergeability, UNKNOWN_MERGEABILITY } from '../model/merging.ts';
import { compareTips, publishPullRef, refreshPull } from '../model/pushes.ts';
import type { BranchTip, Pull, Repo } from '../model/state.ts';

import { atLeast, hasDrafts, NO_DRAFTS, nextId, roleOn, sameName, timestamp, userNamed } from '../model/world.ts';

import { allow, allowAuthorOr, bodyText, parse, pullOf, type RepoCall, type RepoRoutes } from '../server/call.ts';
import { chronological, inState, paged } from '../server/listing.ts';
import { created, invalid, ok, Refusal } from '../server/reply.ts';
import { userView } from '../views/accounts.ts';
import { pullSummaryView, pullView } from '../views/pulls.ts';
import { setState, title } from './issues.ts';

const editable = z.object({
  title,
  body: bodyText.nullish(),
  base: z.string(),
  maintainer_can_modify: z.boolean().optional(),
});
const newPull = editable.extend({ head: z.string(), draft: z.boolean().default(false) });
const pullChanges = editable.partial().extend({ state: z.enum(['open', 'closed']).optional() });

function refusal(message: string): Refusal {
  return invalid('PullRequest', { code: 'custom', message });
}

function tipOf(repo: Repo | undefined, ref: string, field: 'head' | 'base'): BranchTip {
  const sha = repo?.branches.get(ref);
  if (!repo || !sha) throw invalid('PullRequest', { code: 'invalid', field });
  return { repo, ref, sha };
}

/** Reads `branch` or `owner:branch`. */
function headOf({ world, repo }: RepoCall, name: string): BranchTip {
  const [, owner = repo.owner.login, ref = ''] = /^(?:([^:]+):)?(.*)$/s.exec(name) ?? [];
  const network = [repo, ...world.repos.filter((other) => other.parent === repo)];
  return tipOf(
    network.find((member) => sameName(member.owner.login, owner)),
    ref,
    'head',
  );
}

async function open(call: RepoCall): Promise<Pull> {
  const { repo } = call;
  const by = allow(call, 'read');
  const input = parse(call.json, 'PullRequest', newPull);
  if (input.draft && !hasDrafts(call.world, repo)) throw refusal(NO_DRAFTS);
  const base = tipOf(repo, input.base, 'base');
  const head = headOf(call, input.head);
  const duplicate = ({ pull }: Pull): boolean =>
    pull.head.repo === head.repo && pull.head.ref === head.ref && pull.base.ref === base.ref;
  if (openPulls(repo).some(duplicate)) {
    throw refusal(`A pull request already exists for ${head.repo.owner.login}:${head.ref}.`);
  }
  const changes = await compareTips(base, head);
  if (changes.commits.length === 0) throw refusal(`No commits between ${base.ref} and ${head.ref}`);
  if (!(await askGit(repo, ['merge-base', base.sha, head.sha]))) {
    throw refusal(`The ${head.ref} branch has no history in common with ${base.ref}`);
  }
  const maintainerCanModify = head.repo !== repo && (input.maintainer_can_modify ?? true);
  const issue = Object.assign(openIssue(by, repo, input.title, input.body ?? null), {
    pull: { id: nextId(call.world), head, base, draft: input.draft, maintainerCanModify, reviews: [], ...changes },
  });
  await publishPullRef(issue);
  return issue;
}

function matchesFilters({ query }: RepoCall, { pull: { head, base } }: Pull): boolean {
  // GitHub ignores a head filter that names no owner.
  const [owner = '', ref] = (query.get('head') ?? '').split(':');
  const headMatches = ref === undefined || (sameName(owner, head.repo.owner.login) && ref === head.ref);
  return headMatches && (query.get('base') || base.ref) === base.ref;
}

export const pullRoutes: RepoRoutes = {
  'GET /pulls': (call) => {
    const pulls = inState(call, call.repo.issues.filter(isPull)).filter((issue) => matchesFilters(call, issue));
    const direction = (call.query.get('sort') ?? 'created') === 'created' ? 'desc' : 'asc';
    return paged(call, chronological(call, pulls, direction), (issue) => pullSummaryView(call.site, issue));
  },

  'POST /pulls': async (call) => created(pullView(call.site, await open(call), UNKNOWN_MERGEABILITY)),

  'GET /pulls/{pull_number}': async (call) => {
    const issue = pullOf(call);
    return ok(pullView(call.site, issue, await readMergeability(issue)));
  },

  'GET /pulls/{pull_number}/requested_reviewers': (call) =>
    ok({ users: (pullOf(call).pull.requestedReviewers ?? []).map((user) => userView(call.site, user)), teams: [] }),

  'POST /pulls/{pull_number}/requested_reviewers': (call) => {
    const issue = pullOf(call);
    const { world } = allow(call, 'triage');
    const { reviewers } = parse(call.json, 'PullRequest', z.object({ reviewers: z.array(z.string()) }));
    const users = reviewers.map((login) => userNamed(world, login));
    if (users.includes(issue.author)) throw new Refusal(422, 'Review cannot be requested from pull request author.');
    if (!users.every((user) => atLeast(roleOn(call.repo, user, user.lastRole), 'triage')))
      throw new Refusal(422, 'Reviews may only be requested from collaborators.');
    issue.pull.requestedReviewers = [...new Set([...(issue.pull.requestedReviewers ?? []), ...users])];
    issue.updatedAt = timestamp();
    return created(pullSummaryView(call.site, issue));
  },

  'PATCH /pulls/{pull_number}': async (call) => {
    const issue = pullOf(call);
    const { pull } = issue;
    const { state, ...changes } = parse(call.json, 'PullRequest', pullChanges);
    const by = allowAuthorOr(call, issue, Object.keys(changes).length > 0 ? 'write' : 'triage');
    if (changes.base !== undefined && changes.base !== pull.base.ref) {
      if (issue.state === 'closed') throw refusal('Cannot change the base branch of a closed pull request.');
      pull.base = tipOf(call.repo, changes.base, 'base');
      await refreshPull(issue);
    }
    await setState(by, issue, state);
    editText(by, issue, changes);
    if (pull.head.repo !== call.repo)
      pull.maintainerCanModify = changes.maintainer_can_modify ?? pull.maintainerCanModify;
    return ok(pullView(call.site, issue, await readMergeability(issue)));
  },
};
