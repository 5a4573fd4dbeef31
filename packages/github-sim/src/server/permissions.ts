import type { Repo } from '../model/state.ts';
import { tokenMay } from '../model/token-limits.ts';
import type { Call } from './call.ts';
import { failure, type Reply } from './reply.ts';

/** The permissions that GitHub accepts for a repository's routes, of which any one will do. The first match wins. */
const ACCEPTED: [RegExp, string[]][] = [
  [/^GET \/(?:$|rules|collaborators)/, ['metadata']],
  [/^PATCH \/$|\/protection|\/rulesets/, ['administration']],
  [/ \/actions\//, ['actions']],
  [/\/check-(?:runs|suites)/, ['checks']],
  [/\/status/, ['statuses']],
  [/^PUT \/pulls\/.*\/merge$/, ['contents']],
  [/ \/pulls/, ['pull_requests']],
  [/\/reactions| \/issues\/events/, ['issues']],
  [/\/(?:labels|milestones|comments|events|assignees)|^PATCH \/issues\/\{issue_number\}$/, ['issues', 'pull_requests']],
  [/ \/issues/, ['issues']],
];

/** GitHub's answer to a token that does not reach a route, given before it reads the request's body. */
export function tokenRefusal({ viewer, method, byInstallation }: Call, repo: Repo, route: string): Reply | undefined {
  const access = method === 'GET' ? 'read' : 'write';
  const accepted = ACCEPTED.find(([pattern]) => pattern.test(route))?.[1] ?? ['contents'];
  if (!viewer || accepted.some((permission) => tokenMay(viewer, repo, permission, access))) return undefined;
  if (!viewer.permissions || !tokenMay(viewer, repo, 'metadata', 'read')) return failure(404, 'Not Found');
  return {
    ...failure(403, `Resource not accessible by ${byInstallation ? 'integration' : 'personal access token'}`),
    headers: { 'x-accepted-github-permissions': accepted.map((permission) => `${permission}=${access}`).join('; ') },
  };
}
