import { fastifyStatic } from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import type { FileLinks } from '../features/page/file-links.ts';
import { type FileRow, pathOf } from '../store/files.ts';
import type { FileStore } from '../store/store.ts';

/** Whatever a browser makes of a file, it runs no script, loads nothing, and has an origin that is not the page's. */
const INERT = {
  'content-security-policy': "sandbox; default-src 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/** Attachments and evidence, for the page. Strangers and agents made them. */
export async function addFileRoutes(app: FastifyInstance, ctx: FileStore, links: FileLinks): Promise<void> {
  // It answers requests for a range, without which Safari plays no video.
  await app.register(fastifyStatic, { serve: false, contentType: false, cacheControl: false });
  app.get<{ Params: { id: string; signature: string } }>('/files/:id/:signature/*', async ({ params }, reply) => {
    const id = Number(params.id);
    const file = links.admits(id, params.signature)
      ? await ctx.db.selectFrom('files').selectAll().where('id', '=', id).executeTakeFirst()
      : undefined;
    reply.headers(INERT);
    if (!file?.stored_as)
      return reply.code(404).type('text/plain').send("This link has expired. Open the file from its item's page.\n");
    return reply
      .type(file.type === 'text/plain' ? 'text/plain; charset=utf-8' : file.type)
      .header('content-disposition', isShownInTab(file) ? 'inline' : 'attachment')
      .header('cache-control', 'private, no-cache')
      .sendFile(file.stored_as, pathOf(ctx, ''));
  });
}

/** HTML is served as text, which nobody wants to read, so it is saved like the formats that can hold a script. */
function isShownInTab({ type, name }: FileRow): boolean {
  return type === 'text/plain' ? !/\.html?$/i.test(name) : /^(?:image|video)\/\w+$/.test(type);
}
