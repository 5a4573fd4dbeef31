import { fileURLToPath } from 'node:url';
import { fastifyStatic } from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';

/** The build puts the page beside the bundle that this file becomes part of. */
const PAGE_FOLDER = fileURLToPath(new URL('web', import.meta.url));

const OWN_FILES_ONLY = ['script', 'style', 'font', 'img', 'media', 'connect', 'manifest', 'worker'].map(
  (kind) => `${kind}-src 'self'`,
);
const NOTHING = ['default-src', 'base-uri', 'form-action', 'frame-ancestors'].map((name) => `${name} 'none'`);

const SECURITY_HEADERS = {
  'content-security-policy': [...NOTHING, ...OWN_FILES_ONLY].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'permissions-policy': 'camera=(), microphone=(), geolocation=()',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

/** The files hold no data, so anyone who can connect may have them. */
export async function addPageRoutes(app: FastifyInstance): Promise<void> {
  app.addHook('onRequest', async (_request, reply) => void reply.headers(SECURITY_HEADERS));
  // Assets are named by their content, but for the icons, which need new names if they ever change.
  await app.register(fastifyStatic, {
    root: PAGE_FOLDER,
    prefix: '/assets/',
    index: false,
    immutable: true,
    maxAge: '1y',
  });
  const fresh = (reply: FastifyReply, file: string): FastifyReply =>
    reply.header('cache-control', 'no-cache').sendFile(file, { cacheControl: false });
  // A service worker looks after only the addresses below its own.
  app.get('/sw.js', (_request, reply) => fresh(reply, 'sw.js'));
  app.get('/assets/manifest.webmanifest', (_request, reply) => fresh(reply, 'manifest.webmanifest'));
  // The page has routes of its own, so a browser gets it at any address that nothing else answers.
  app.get('/*', (request, reply) =>
    request.url === '/' || request.headers.accept?.includes('text/html')
      ? fresh(reply, 'index.html')
      : reply.callNotFound(),
  );
}
