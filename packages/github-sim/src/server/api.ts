import { createHash } from 'node:crypto';
import { advanceMergeQueues } from '../model/merge-queue.ts';
import type { World } from '../model/state.ts';
import { scopesOf } from '../model/token-limits.ts';
import { asSeenByInstallation } from './apps.ts';
import { withRenderedBody } from './attachments.ts';
import type { Incoming } from './incoming.ts';
import { type Quotas, quotaHeaders, type Resource, spend } from './quota.ts';
import { failure, ok, Refusal, type Reply } from './reply.ts';
import type { Match } from './router.ts';

export interface Answer {
  reply: Reply;
  /** Whether it used primary quota. */
  counted: boolean;
}

function resourceOf({ path }: Incoming): Resource {
  return path === '/graphql' ? 'graphql' : 'core';
}

/** GitHub reads any body as JSON, whatever its content type says. */
export function readJson({ body }: Incoming): { json: unknown } | undefined {
  try {
    return { json: String(body).trim() ? JSON.parse(String(body)) : undefined };
  } catch {
    return undefined;
  }
}

export function withQuotaHeaders(quotas: Quotas, request: Incoming, reply: Reply): Reply {
  const resource = resourceOf(request);
  return { ...reply, headers: { ...quotaHeaders(quotas.of(request.viewer, resource), resource), ...reply.headers } };
}

/** Serves one API request: credentials, quota, the route, then the ETag. */
export async function serveApi(world: World, quotas: Quotas, request: Incoming, match?: Match): Promise<Answer> {
  const { token, viewer, path } = request;
  if (token && !viewer) return { reply: failure(401, 'Bad credentials'), counted: false };

  const quota = quotas.of(viewer, resourceOf(request));
  const free = path === '/rate_limit' || path.startsWith('/_');
  if (!free && quota.remaining <= 0) {
    const message = `API rate limit exceeded for ${viewer ? `user ID ${viewer.user.id}` : '127.0.0.1'}.`;
    const errors = [{ type: 'RATE_LIMIT', code: 'graphql_rate_limit', message }];
    return { reply: path === '/graphql' ? ok({ errors }) : failure(403, message), counted: false };
  }

  const served = withRenderedBody(world, request, await dispatch(world, quotas, request, match));
  const reply = conditional(request, request.byInstallation ? asSeenByInstallation(request, served) : served);
  const counted = !free && !(reply.status === 304 && viewer);
  if (counted) spend(quota);
  const scopes = viewer && scopesOf(world, viewer);
  return {
    reply: { ...reply, headers: { ...reply.headers, ...(scopes && { 'x-oauth-scopes': scopes.join(', ') }) } },
    counted,
  };
}

/** Serves a route that gives out credentials. It judges the caller itself, and uses no quota. */
export async function serveIssuer(world: World, quotas: Quotas, request: Incoming, match?: Match): Promise<Answer> {
  return { reply: await dispatch(world, quotas, request, match), counted: false };
}

async function dispatch(world: World, quotas: Quotas, request: Incoming, match?: Match): Promise<Reply> {
  if (!match) return failure(404, 'Not Found');
  const parsed = readJson(request);
  if (!parsed) return failure(400, 'Problems parsing JSON');
  try {
    await advanceMergeQueues(world);
    return await match.handle({ ...request, ...parsed, world, quotas, param: (name) => match.params[name] ?? '' });
  } catch (error) {
    return error instanceof Refusal ? error.reply : failure(500, `Simulator fault: ${error}`);
  }
}

function conditional({ method, token, headers }: Incoming, reply: Reply): Reply {
  if (method !== 'GET' || reply.status !== 200) return reply;
  const tag = `"${createHash('sha256')
    .update(JSON.stringify([token, reply.body]))
    .digest('hex')}"`;
  const etag = `W/${tag}`;
  if (headers['if-none-match']?.includes(tag)) return { status: 304, headers: { etag } };
  return { ...reply, headers: { ...reply.headers, etag } };
}
