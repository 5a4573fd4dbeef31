import { unescape as decode } from 'node:querystring';
import type { World } from '../model/state.ts';
import { findRepo, fullName, roleOn, sameName } from '../model/world.ts';
import { REPO_ROUTES, ROOT_ROUTES } from '../routes/index.ts';
import type { Call, RepoRoutes, Routes } from './call.ts';
import type { Incoming } from './incoming.ts';
import { tokenRefusal } from './permissions.ts';
import { found, Refusal, type Reply } from './reply.ts';

export interface Match {
  template: string;
  params: Record<string, string>;
  handle: Routes[string];
}

// GitHub takes slashes in these whether or not they are encoded.
const SPANS_SLASHES = new Set(['name', 'ref', 'branch', 'path', 'basehead']);

function patternOf(template: string): RegExp {
  const source = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    if (/_(?:id|number)$/.test(name)) return `(?<${name}>\\d+)`;
    return `(?<${name}>${SPANS_SLASHES.has(name) ? '.+' : '[^/]+'})`;
  });
  // The contents of a repository's root have an empty path.
  return new RegExp(`^${source.replace('/(?<path>.+)', '(?:/(?<path>.+))?')}$`);
}

function withinRepo(route: string, handle: RepoRoutes[string]): Routes[string] {
  return (call: Call): Reply | Promise<Reply> => {
    const repo = found(findRepo(call.world, call.param('owner'), call.param('repo')));
    const role = found(roleOn(repo, call.viewer?.user, call.viewer?.role));
    if (!sameName(repo.name, call.param('repo'))) return redirect(call, repo.id);
    const refusal = tokenRefusal(call, repo, route);
    if (refusal) return refusal;
    const unarchiving = call.method === 'PATCH' && call.path.split('/').length === 4;
    if (repo.settings.archived && call.method !== 'GET' && !unarchiving) {
      throw new Refusal(403, 'Repository was archived so is read-only.');
    }
    return handle({ ...call, repo, role });
  };
}

function redirect({ method, path, query, site }: Call, id: number): Reply {
  const url = `${site.api}${path.replace(/^\/repos\/[^/]+\/[^/]+/, `/repositories/${id}`)}${query.size ? `?${query}` : ''}`;
  return {
    status: method === 'GET' ? 301 : 307,
    headers: { location: url },
    body: { message: 'Moved Permanently', url, documentation_url: 'https://docs.github.com/rest' },
  };
}

interface Entry extends Pick<Match, 'template' | 'handle'> {
  method: string | undefined;
  pattern: RegExp;
}

function entryFor(route: string, prefix: string, handle: Routes[string]): Entry {
  const [method, path] = route.split(' ');
  const template = `${prefix}${path}`.replace(/\/$/, '');
  return { method, template, pattern: patternOf(template), handle };
}

export function routeTable(routes: Routes): Entry[] {
  return Object.entries(routes).map(([route, handle]) => entryFor(route, '', handle));
}

const TABLE = [
  ...routeTable(ROOT_ROUTES),
  ...Object.entries(REPO_ROUTES).map(([route, handle]) =>
    entryFor(route, '/repos/{owner}/{repo}', withinRepo(route, handle)),
  ),
];

export function matchRoute(world: World, request: Incoming, table: Entry[] = TABLE): Match | undefined {
  const path = request.path.replace(/^\/repositories\/(\d+)/, (unknown, id) => {
    const repo = world.repos.find((candidate) => candidate.id === Number(id));
    return repo ? `/repos/${fullName(repo)}` : `/repos${unknown}`;
  });
  for (const { method, template, pattern, handle } of table) {
    const match = method === request.method && pattern.exec(path);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([name, value]) => [name, decode(value ?? '')]);
    return { template, handle, params: Object.fromEntries(params) };
  }
  return undefined;
}
