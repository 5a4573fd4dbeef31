import type { MergeMethod } from '../git/merge.ts';
import type { Pattern, Repo, Role, Rule, Ruleset } from './state.ts';

/** What classic protection and rulesets together ask of a branch. */
export interface Requirements {
  pullRequest: boolean;
  approvals: number;
  dismissStaleReviews: boolean;
  checks: string[];
  upToDate: boolean;
  noForcePush: boolean;
  noDeletion: boolean;
  noCreation: boolean;
  noUpdate: boolean;
  signatures: boolean;
  linear: boolean;
  patterns: (Pattern & { type: string })[];
  /** Each list of the ways in which a pull request may be merged. */
  methods: string[][];
  queue?: MergeMethod;
}

const ADMIN_ROLE_ID = 5;
const QUEUE_METHODS = { MERGE: 'merge', SQUASH: 'squash', REBASE: 'rebase' } as const;

function matches(repo: Repo, branch: string, pattern: string): boolean {
  if (pattern === '~ALL') return true;
  if (pattern === '~DEFAULT_BRANCH') return branch === repo.defaultBranch;
  const source = pattern
    .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
    .replace(/\*\*\/?|\*/g, (stars) => (stars === '*' ? '[^/]*' : '.*'));
  return new RegExp(`^${source}$`).test(`refs/heads/${branch}`);
}

export function rulesetsOn(repo: Repo, branch: string): Ruleset[] {
  const fits = (pattern: string): boolean => matches(repo, branch, pattern);
  return repo.rulesets.filter(
    ({ target, enforcement, conditions: { ref_name } }) =>
      target === 'branch' && enforcement === 'active' && ref_name.include.some(fits) && !ref_name.exclude.some(fits),
  );
}

export function isProtected(repo: Repo, branch: string): boolean {
  return repo.protections.has(branch) || rulesetsOn(repo, branch).length > 0;
}

export function adminsBypass({ bypass_actors }: Ruleset): boolean {
  return bypass_actors.some(
    ({ actor_type, actor_id }) => actor_type === 'RepositoryRole' && actor_id === ADMIN_ROLE_ID,
  );
}

/** The requirements that bind `role`; with no role, all of them. */
export function requirementsOf(repo: Repo, branch: string, role?: Role): Requirements {
  const protection = repo.protections.get(branch);
  const classic = role === 'admin' && !protection?.enforceAdmins ? undefined : protection;
  const rules = rulesetsOn(repo, branch)
    .filter((ruleset) => !(role === 'admin' && adminsBypass(ruleset)))
    .flatMap((ruleset) => ruleset.rules);
  const ofType = (type: string): NonNullable<Rule['parameters']>[] =>
    rules.filter((rule) => rule.type === type).map((rule) => rule.parameters ?? {});
  const reviews = ofType('pull_request');
  const checks = ofType('required_status_checks');
  const [queue] = ofType('merge_queue');
  return {
    pullRequest: Boolean(classic?.reviews || queue) || reviews.length > 0,
    approvals: Math.max(0, ...[classic?.reviews, ...reviews].map((rule) => rule?.required_approving_review_count ?? 0)),
    dismissStaleReviews:
      classic?.reviews?.dismiss_stale_reviews || reviews.some((rule) => rule.dismiss_stale_reviews_on_push),
    checks: [
      ...(classic?.checks?.contexts ?? []),
      ...checks.flatMap((rule) => rule.required_status_checks ?? []).map((check) => check.context),
    ],
    upToDate: classic?.checks?.strict || checks.some((rule) => rule.strict_required_status_checks_policy),
    // Classic protection stops even admins from rewriting or deleting the branch.
    noForcePush: protection?.allowForcePushes === false || ofType('non_fast_forward').length > 0,
    noDeletion: protection?.allowDeletions === false || ofType('deletion').length > 0,
    noCreation: ofType('creation').length > 0,
    noUpdate: ofType('update').length > 0,
    signatures: classic?.signatures || ofType('required_signatures').length > 0,
    linear: classic?.linear || ofType('required_linear_history').length > 0,
    patterns: rules.flatMap(({ type, parameters: { operator, pattern = '', negate } = {} }) =>
      operator ? { type, operator, pattern, negate } : [],
    ),
    methods: reviews.flatMap(({ allowed_merge_methods: allowed }) => (allowed ? [allowed] : [])),
    queue: queue && QUEUE_METHODS[queue.merge_method ?? 'MERGE'],
  };
}
