import { baseRoutes } from '@nightcrew/protocol';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { basesFor, readRefusals } from '../features/fleet/bases.ts';
import { GIT_PATHS, serveGit } from '../git/backend.ts';
import type { SyncDeps } from '../sync/deps.ts';
import { refusalOf } from './access/rules.ts';
import type { Identify } from './callers.ts';

type Request = FastifyRequest<{ Params: { repo: string } }>;

/** What a worker needs to check out a base branch with no lease. */
export function addBaseRoutes(app: FastifyInstance, ctx: SyncDeps, identify: Identify): void {
  app.get(baseRoutes.list, async (request, reply) => {
    const caller = await identify(request.raw);
    if (caller.role !== 'worker') return refuse(reply, refusalOf(caller));
    const query = new URLSearchParams(request.url.split('?')[1]);
    return basesFor(ctx, caller.worker, query.getAll('repo'), query.has('fresh'));
  });

  for (const path of GIT_PATHS) {
    const handler = async (request: Request, reply: FastifyReply): Promise<unknown> => {
      const caller = await identify(request.raw);
      if (caller.role !== 'worker') return refuse(reply, refusalOf(caller));
      const repo = ctx.repos.watched.find(({ id }) => String(id) === request.params.repo);
      if (!repo) return refuse(reply, "That repository is not in the controller's configuration.");
      const refusal = (await readRefusals(ctx, caller.worker))(repo);
      if (refusal) return refuse(reply, refusal);
      reply.hijack();
      return serveGit(repo.mirror, null, path, request.raw, reply.raw);
    };
    app.route({ method: ['GET', 'POST'], url: `/bases/:repo/git${path}`, handler });
  }
}

function refuse(reply: FastifyReply, reason: string): FastifyReply {
  return reply.code(403).send(`${reason}\n`);
}
