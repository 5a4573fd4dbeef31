import { ForgeError, type Repository, type TokenGap } from '@nightcrew/forge';
import { messageOf } from '@nightcrew/protocol';
import QuickLRU from 'quick-lru';
import { GitHubChecks } from './checks.ts';
import type { Connection } from './connection.ts';
import { gitPassword, withToken } from './credential.ts';
import { RepoRoutes } from './repo-routes.ts';
import { Transport } from './transport.ts';

const TIMEOUT_MS = 30_000;
/** Long enough for one look at every repository, and too short to outlast a person's fix. */
const ANSWERS_LAST_MS = 10_000;

const fatal = (problem: string): TokenGap => ({ fatal: true, problem });
const warning = (problem: string): TokenGap => ({ fatal: false, problem });

/** Finds what a token may not do. A repository's `permissions` cannot tell: they are those of the token's owner. */
export class TokenGaps {
  /** A token's permissions are the same on all the repositories of one owner that it reaches. */
  readonly #byOwner = new QuickLRU<string, Promise<TokenGap[]>>({ maxSize: 100, maxAge: ANSWERS_LAST_MS });

  constructor(private readonly connection: Connection) {}

  async on(repo: Repository): Promise<TokenGap[]> {
    const { scopes } = this.connection;
    if (scopes.length > 0) return scopeGaps(scopes, repo);
    if (!(await this.#mayPush(repo))) {
      const fix =
        'Give it access to this repository, with write access to Contents (a classic token: the "repo" scope).';
      return [fatal(`The token cannot push to ${repo.name}. ${fix}`)];
    }
    const routes = new RepoRoutes(new Transport(this.connection, repo.name), repo.name);
    const key = `${routes.owner} ${repo.isPrivate}`;
    const known = this.#byOwner.get(key);
    if (known) return known;
    this.connection.denials.clear();
    const gaps = permissionGaps(routes, new GitHubChecks(routes, this.connection.rollups), repo);
    this.#byOwner.set(key, gaps);
    return gaps;
  }

  /** The first request of a push, which is all that `git push --dry-run` sends. */
  async #mayPush({ name, cloneUrl }: Repository): Promise<boolean> {
    const ask = async (token: string): Promise<number> => {
      const headers = { authorization: `Basic ${gitPassword(token)}` };
      const url = `${cloneUrl}/info/refs?service=git-receive-pack`;
      const reply = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error: unknown) => {
        throw new ForgeError('unclear', `GitHub did not answer at ${cloneUrl}: ${messageOf(error)}`);
      });
      await reply.body?.cancel();
      return reply.status;
    };
    const status = await withToken(this.connection.credential, name, ask, (answer) => answer === 401);
    if (![200, 401, 403, 404].includes(status))
      throw new ForgeError('unclear', `GitHub answered ${status} at ${cloneUrl}`);
    return status === 200;
  }
}

function scopeGaps(scopes: string[], { name, isPrivate }: Repository): TokenGap[] {
  if (!scopes.includes('repo') && (isPrivate || !scopes.includes('public_repo')))
    return [fatal(`The token cannot write to ${name}. Give it the "repo" scope.`)];
  if (scopes.includes('workflow')) return [];
  return [
    warning('GitHub will refuse a change to a workflow file. To allow one, give the token the "workflow" scope.'),
  ];
}

async function permissionGaps(
  routes: RepoRoutes,
  checks: GitHubChecks,
  { isPrivate, defaultBranch }: Repository,
): Promise<TokenGap[]> {
  const [issues, pulls, reruns, hidden] = await Promise.all([
    routes.mayWrite('POST /issues'),
    routes.mayWrite('POST /pulls'),
    routes.mayWrite('POST /actions/runs/0/rerun-failed-jobs'),
    isPrivate ? checks.hiddenOn(defaultBranch) : null,
  ]);
  const unread = [hidden?.actions && 'Actions', hidden?.statuses && 'Commit statuses'].filter(Boolean).join(' and ');
  const gaps = [
    !issues && fatal('The token cannot label or comment on issues. Give it write access to Issues.'),
    !pulls && fatal('The token cannot open pull requests. Give it write access to Pull requests.'),
    unread &&
      warning(
        `The token cannot read CI, so autopilot will not merge and red checks may go unrepaired. Give it read access to ${unread}.`,
      ),
    !unread &&
      hidden?.checkRuns &&
      warning(
        'The token sees Actions and commit statuses, but of checks by other apps only whether all passed. If one of those ' +
          'is required, autopilot will not merge: use a classic token, or an App with read access to Checks.',
      ),
    !reruns &&
      warning(
        "The token cannot re-run failed jobs, so a flaky one costs an agent's run. Give it write access to Actions.",
      ),
  ];
  return gaps.flatMap((gap) => gap || []);
}
