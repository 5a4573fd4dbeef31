import { pipeline } from 'node:stream/promises';
import { hashToken } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { BACKUP_PATH, backUp } from '../features/operations/backup.ts';
import { ensureMetricsToken, METRICS_TOKEN_FILE, readMetrics } from '../features/operations/metrics.ts';
import type { Identify } from './access/credentials.ts';
import type { Parts } from './trpc.ts';

const backupRequest = z.object({ config: z.string().nullable() });

export async function addOperationsRoutes(
  app: FastifyInstance,
  { files: ctx, status, quota }: Pick<Parts, 'files' | 'status' | 'quota'>,
  identify: Identify,
): Promise<void> {
  const scraper = hashToken(`Bearer ${await ensureMetricsToken(ctx.dir)}`);

  app.get('/metrics', async ({ headers, raw }, reply) => {
    if (hashToken(headers.authorization ?? '') !== scraper && (await identify(raw)).role !== 'admin') {
      const fix = `Send the token from ${METRICS_TOKEN_FILE}, in the controller's folder, as a bearer token.\n`;
      return reply.code(401).header('www-authenticate', 'Bearer').send(fix);
    }
    const registry = await readMetrics(status, quota());
    return reply.type(registry.contentType).send(await registry.metrics());
  });

  app.post(BACKUP_PATH, async (request, reply) => {
    const caller = await identify(request.raw);
    // A signed-in browser may steer, but not carry off every conversation.
    if (caller.role !== 'admin' || caller.session) return reply.code(401).send('A backup needs the admin token.');
    const body = backupRequest.safeParse(request.body);
    if (!body.success) return reply.code(400).send('Use `nightcrew backup`, at the same version as the controller.');
    try {
      await backUp(ctx.dir, ctx.db, body.data.config, (archive) => {
        reply.hijack();
        return pipeline(archive, reply.raw.writeHead(200, { 'content-type': 'application/gzip' }));
      });
      ctx.log.info('backup taken');
    } catch (error) {
      const reason = ctx.scrub(messageOf(error));
      ctx.log.warn({ reason }, 'backup failed');
      if (!reply.sent) return reply.code(503).send(reason);
    }
  });
}
