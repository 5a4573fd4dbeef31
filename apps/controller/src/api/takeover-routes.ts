import { createReadStream, existsSync } from 'node:fs';
import { takeoverRefPrefix, takeoverRoutes, UserError } from '@nightcrew/protocol';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { NEXT_LEASE } from '../features/takeover/end.ts';
import { liveTakeover, TakeoverEnded, withTakeover } from '../features/takeover/fence.ts';
import { GIT_PATHS, serveGit } from '../git/backend.ts';
import { conversationFile, receiveConversation } from '../runs/conversations.ts';
import { readItem } from '../store/items.ts';
import type { FileStore } from '../store/store.ts';
import type { Takeover } from '../store/takeovers.ts';

type Handler = (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>;

/** Git and the conversation, as a lease has them, for whoever has a take-over's token. */
export function addTakeoverRoutes(app: FastifyInstance, ctx: FileStore): void {
  function opened(handle: (takeover: Takeover, ...exchange: Parameters<Handler>) => Promise<unknown>): Handler {
    return async (request, reply) => {
      try {
        const takeover = await liveTakeover(ctx, tokenOf(request));
        if (takeover.opened) return await handle(takeover, request, reply);
        return reply.code(409).send('A worker still has the job.\n');
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        return reply.code(error instanceof TakeoverEnded ? 409 : 413).send(`${error.message}\n`);
      }
    };
  }

  for (const path of GIT_PATHS) {
    const handler = opened(async ({ id, item_id }, request, reply) => {
      const { mirror } = ctx.repos.get((await readItem(ctx.db, item_id)).repo_id);
      reply.hijack();
      serveGit(mirror, takeoverRefPrefix(id), path, request.raw, reply.raw);
    });
    app.route({ method: ['GET', 'POST'], url: takeoverRoutes.git + path, handler });
  }

  app.get(
    takeoverRoutes.conversation,
    opened(async ({ item_id, agent }, _request, reply) => {
      const file = agent && conversationFile(ctx, { item_id, agent });
      if (!file || !existsSync(file)) return reply.code(404).send();
      return reply.type('application/octet-stream').send(createReadStream(file));
    }),
  );

  app.put(
    takeoverRoutes.conversation,
    opened(async ({ item_id, agent, holds }, request, reply) => {
      if (!agent || !holds) return reply.code(403).send('This take-over has no conversation to hand back.\n');
      await receiveConversation(conversationFile(ctx, { item_id, agent }), request.raw, (keep) =>
        withTakeover(ctx, tokenOf(request), async ({ db }) => {
          await db
            .updateTable('conversations')
            .set({ handed_back_for_lease: NEXT_LEASE })
            .where('item_id', '=', item_id)
            .where('agent', '=', agent)
            .execute();
          await keep();
        }),
      );
      return reply.code(204).send();
    }),
  );
}

function tokenOf({ headers }: FastifyRequest): string {
  return headers.authorization?.replace(/^Bearer /, '') ?? '';
}
