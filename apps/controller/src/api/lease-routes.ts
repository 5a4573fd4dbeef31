import { leaseRefPrefix, UserError } from '@nightcrew/protocol';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { GIT_PATHS, serveGit } from '../git/backend.ts';
import { readConversation, storeConversation } from '../runs/conversations.ts';
import { findLeasedJob, type LeasedJob } from '../store/leases.ts';
import type { FileStore } from '../store/store.ts';
import type { SyncDeps } from '../sync/deps.ts';
import { refusalOf } from './access/rules.ts';
import { addBaseRoutes } from './base-routes.ts';
import type { Identify } from './callers.ts';
import { addTakeoverRoutes } from './takeover-routes.ts';

const params = z.object({ lease: z.coerce.number().pipe(z.int32()) });
const STALE = 'This lease has ended, or belongs to another worker.\n';

type Handler = (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>;

/** Git and conversations: what a lease needs that is too large for a message. */
export function addLeaseRoutes(app: FastifyInstance, ctx: FileStore & SyncDeps, identify: Identify): void {
  // Bodies are streamed, never parsed.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  addTakeoverRoutes(app, ctx);
  addBaseRoutes(app, ctx, identify);

  function withLease(handle: (leased: LeasedJob, ...exchange: Parameters<Handler>) => Promise<unknown>): Handler {
    return async (request, reply) => {
      const caller = await identify(request.raw);
      if (caller.role !== 'worker') return reply.code(403).send(`${refusalOf(caller)}\n`);
      const lease = params.safeParse(request.params).data?.lease;
      const leased = lease && (await findLeasedJob(ctx, { worker: caller.worker, lease }));
      return leased ? handle(leased, request, reply) : reply.code(409).send(STALE);
    };
  }

  for (const path of GIT_PATHS) {
    const handler = withLease(async ({ job, lease }, request, reply) => {
      reply.hijack();
      serveGit(ctx.repos.get(job.repo_id).mirror, leaseRefPrefix(lease.id), path, request.raw, reply.raw);
    });
    app.route({ method: ['GET', 'POST'], url: `/leases/:lease/git${path}`, handler });
  }

  app.get(
    '/leases/:lease/conversation',
    withLease(async (leased, _request, reply) => {
      const stream = await readConversation(ctx, leased);
      return stream ? reply.type('application/octet-stream').send(stream) : reply.code(404).send();
    }),
  );

  app.put(
    '/leases/:lease/conversation',
    withLease(async (leased, request, reply) => {
      try {
        const outcome = await storeConversation(ctx, leased, request.raw);
        return outcome === 'accepted' ? reply.code(204).send() : reply.code(409).send(STALE);
      } catch (error) {
        if (error instanceof UserError) return reply.code(413).send(error.message);
        throw error;
      }
    }),
  );
}
