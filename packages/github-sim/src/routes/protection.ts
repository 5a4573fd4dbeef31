import { z } from 'zod';
import { readCommit } from '../git/history.ts';
import { renameBranch } from '../model/pushes.ts';
import { adminsBypass, isProtected, rulesetsOn } from '../model/rules.ts';
import type { Protection, Ruleset } from '../model/state.ts';
import { fullName, nextId } from '../model/world.ts';
import { allow, byId, parse, parseFlat, type RepoCall, type RepoRoutes } from '../server/call.ts';
import { paged } from '../server/listing.ts';
import { created, found, invalid, NO_CONTENT, ok } from '../server/reply.ts';
import { encodePath, nodeId, repoUrls, type View } from '../views/accounts.ts';
import { commitView } from '../views/git.ts';

const namedChecks = z.array(z.looseObject({ context: z.string() }));

const newProtection = z.object({
  required_status_checks: z
    .object({ strict: z.boolean(), contexts: z.array(z.string()).default([]), checks: namedChecks.default([]) })
    .transform(({ strict, contexts, checks }) => ({
      strict,
      contexts: [...new Set([...contexts, ...checks.map((check) => check.context)])],
    }))
    .nullable(),
  required_pull_request_reviews: z
    .object({
      required_approving_review_count: z.int().min(0).max(6).default(1),
      dismiss_stale_reviews: z.boolean().default(false),
    })
    .nullable(),
  enforce_admins: z.boolean().nullable(),
  allow_force_pushes: z.boolean().nullish(),
  allow_deletions: z.boolean().default(false),
  required_linear_history: z.boolean().default(false),
});

const ruleParameters = z.looseObject({
  required_approving_review_count: z.int().optional(),
  dismiss_stale_reviews_on_push: z.boolean().optional(),
  required_status_checks: namedChecks.optional(),
  strict_required_status_checks_policy: z.boolean().optional(),
  merge_method: z.enum(['MERGE', 'SQUASH', 'REBASE']).optional(),
  allowed_merge_methods: z.array(z.string()).optional(),
  operator: z.enum(['starts_with', 'ends_with', 'contains', 'regex']).optional(),
  pattern: z.string().optional(),
  negate: z.boolean().optional(),
});

const patterns = z.array(z.string()).default([]);
const newRuleset = z.object({
  name: z.string().min(1),
  target: z.enum(['branch', 'tag', 'push']).default('branch'),
  enforcement: z.enum(['active', 'disabled', 'evaluate']),
  bypass_actors: z.array(z.looseObject({ actor_type: z.string(), actor_id: z.int().nullish() })).default([]),
  conditions: z.object({ ref_name: z.object({ include: patterns, exclude: patterns }).prefault({}) }).prefault({}),
  rules: z.array(z.object({ type: z.string(), parameters: ruleParameters.optional() })).default([]),
});

function branchUrl({ site, repo }: RepoCall, branch: string): string {
  return `${repoUrls(site, repo).api}/branches/${encodePath(branch)}`;
}

function branchOf(call: RepoCall): { name: string; sha: string } {
  const name = call.param('branch');
  return { name, sha: found(call.repo.branches.get(name), 'Branch not found') };
}

function checksView(contexts: string[]): View {
  return { contexts, checks: contexts.map((context) => ({ context, app_id: null })) };
}

function protectionView(call: RepoCall, branch: string, protection: Protection): View {
  const { checks, reviews } = protection;
  const url = `${branchUrl(call, branch)}/protection`;
  return {
    url,
    required_status_checks: checks && {
      url: `${url}/required_status_checks`,
      contexts_url: `${url}/required_status_checks/contexts`,
      strict: checks.strict,
      ...checksView(checks.contexts),
    },
    required_pull_request_reviews: reviews && {
      url: `${url}/required_pull_request_reviews`,
      require_code_owner_reviews: false,
      require_last_push_approval: false,
      ...reviews,
    },
    enforce_admins: { url: `${url}/enforce_admins`, enabled: protection.enforceAdmins },
    required_signatures: { url: `${url}/required_signatures`, enabled: protection.signatures ?? false },
    required_linear_history: { enabled: protection.linear ?? false },
    allow_force_pushes: { enabled: protection.allowForcePushes },
    allow_deletions: { enabled: protection.allowDeletions },
  };
}

/** What anyone who can read the repository learns: the required checks, but nothing about reviews. */
function branchView(call: RepoCall, name: string): View {
  const protection = call.repo.protections.get(name);
  const level = protection?.enforceAdmins ? 'everyone' : 'non_admins';
  return {
    name,
    protected: isProtected(call.repo, name),
    protection: {
      enabled: Boolean(protection),
      required_status_checks: {
        enforcement_level: protection?.checks ? level : 'off',
        ...checksView(protection?.checks?.contexts ?? []),
      },
    },
    protection_url: `${branchUrl(call, name)}/protection`,
  };
}

async function fullBranchView(call: RepoCall, { name, sha }: { name: string; sha: string }): Promise<View> {
  const { site, repo } = call;
  return {
    ...branchView(call, name),
    commit: commitView(site, repo, await readCommit(repo, sha)),
    _links: { self: branchUrl(call, name), html: `${repoUrls(site, repo).web}/tree/${encodePath(name)}` },
  };
}

function rulesetView({ repo }: RepoCall, ruleset: Ruleset): View {
  return { ...ruleset, node_id: nodeId('RRS', ruleset.id), source_type: 'Repository', source: fullName(repo) };
}

export const protectionRoutes: RepoRoutes = {
  'GET /branches/{branch}/protection': (call) => {
    allow(call, 'admin', 404);
    const { name } = branchOf(call);
    return ok(protectionView(call, name, found(call.repo.protections.get(name), 'Branch not protected')));
  },

  'PUT /branches/{branch}/protection': (call) => {
    allow(call, 'admin', 404);
    const { name } = branchOf(call);
    const input = parseFlat(call.json, newProtection);
    const protection = {
      checks: input.required_status_checks ?? undefined,
      reviews: input.required_pull_request_reviews ?? undefined,
      enforceAdmins: input.enforce_admins ?? false,
      allowForcePushes: input.allow_force_pushes ?? false,
      allowDeletions: input.allow_deletions,
      linear: input.required_linear_history,
      signatures: call.repo.protections.get(name)?.signatures,
    };
    call.repo.protections.set(name, protection);
    return ok(protectionView(call, name, protection));
  },

  'POST /branches/{branch}/protection/required_signatures': (call) => {
    allow(call, 'admin', 404);
    const { name } = branchOf(call);
    found(call.repo.protections.get(name), 'Branch not protected').signatures = true;
    return ok({ url: `${branchUrl(call, name)}/protection/required_signatures`, enabled: true });
  },

  'DELETE /branches/{branch}/protection': (call) => {
    allow(call, 'admin', 404);
    call.repo.protections.delete(branchOf(call).name);
    return NO_CONTENT;
  },

  'GET /branches': (call) =>
    paged(call, [...call.repo.branches], ([name, sha]) => ({
      ...branchView(call, name),
      commit: { sha, url: `${repoUrls(call.site, call.repo).api}/commits/${sha}` },
    })),

  'GET /branches/{branch}': async (call) => {
    const { branches, renamedBranches } = call.repo;
    const renamed = !branches.has(call.param('branch')) && renamedBranches.get(call.param('branch'));
    if (!renamed) return ok(await fullBranchView(call, branchOf(call)));
    const url = branchUrl(call, renamed);
    return { status: 301, headers: { location: url }, body: { message: 'Moved Permanently', url } };
  },

  'POST /branches/{branch}/rename': async (call) => {
    const { repo } = call;
    const { name, sha } = branchOf(call);
    const by = allow(call, name === repo.defaultBranch || isProtected(repo, name) ? 'admin' : 'write');
    const { new_name } = parse(call.json, 'Branch', z.object({ new_name: z.string().min(1) }));
    if (repo.branches.has(new_name)) throw invalid('Branch', { code: 'already_exists', field: 'new_name' });
    await renameBranch(by, repo, name, new_name);
    return created(await fullBranchView(call, { name: new_name, sha }));
  },

  'GET /rulesets': (call) => paged(call, call.repo.rulesets, (ruleset) => rulesetView(call, ruleset)),

  'GET /rulesets/{ruleset_id}': (call) => {
    const ruleset = byId(call.repo.rulesets, call.param('ruleset_id'));
    const current_user_can_bypass = call.role === 'admin' && adminsBypass(ruleset) ? 'always' : 'never';
    return ok({ ...rulesetView(call, ruleset), current_user_can_bypass });
  },

  'POST /rulesets': (call) => {
    const { world } = allow(call, 'admin', 404);
    const ruleset = { ...parse(call.json, 'Ruleset', newRuleset), id: nextId(world) };
    call.repo.rulesets.push(ruleset);
    return created(rulesetView(call, ruleset));
  },

  'DELETE /rulesets/{ruleset_id}': (call) => {
    allow(call, 'admin', 404);
    const { rulesets } = call.repo;
    rulesets.splice(rulesets.indexOf(byId(rulesets, call.param('ruleset_id'))), 1);
    return NO_CONTENT;
  },

  'GET /rules/branches/{branch}': (call) => {
    const source = { ruleset_source_type: 'Repository', ruleset_source: fullName(call.repo) };
    const rules = rulesetsOn(call.repo, call.param('branch')).flatMap(({ id, rules }) =>
      rules.map((rule) => ({ ...rule, ...source, ruleset_id: id })),
    );
    return paged(call, rules, (rule) => rule);
  },
};
