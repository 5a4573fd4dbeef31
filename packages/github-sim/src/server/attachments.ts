import { randomBytes, randomUUID } from 'node:crypto';
import type { Attachment, World } from '../model/state.ts';
import { tokenMay } from '../model/token-limits.ts';
import { atLeast, nextId, roleOn } from '../model/world.ts';
import type { Incoming, Site } from './incoming.ts';
import { created, failure, type Reply } from './reply.ts';

// GitHub serves these from its web, upload and storage hosts. They use no quota, and its API description has none of them.

const ADDRESS = /\/user-attachments\/(?:assets|files)\/([\w-]+)/;
const STORED = /^\/_storage\/\d+\/\d+-([\w-]+)/;
const NOT_FOUND: Reply = { status: 404, body: 'Not Found' };

export function isAttachmentRequest({ path }: Incoming): boolean {
  return /^\/(?:user-attachments|_storage|_browser)\//.test(path);
}

export function serveAttachment(world: World, request: Incoming): Reply {
  if (request.method === 'POST') return upload(world, request);
  return STORED.test(request.path) ? serveStored(world, request) : redirect(world, request);
}

function isMedia(type: string): boolean {
  return /^(?:image|video)\//.test(type);
}

/** `/_browser/` stands in for dropping a file on GitHub's page, which anybody may do, and with any kind of file. */
function upload(world: World, { path, query, viewer, byInstallation, body: bytes, site }: Incoming): Reply {
  const repo = world.repos.find(({ id }) => String(id) === query.get('repository_id'));
  const [name, type] = [query.get('name'), query.get('content_type')];
  const byHand = path.startsWith('/_browser/');
  if (!repo || !viewer || byInstallation || !atLeast(roleOn(repo, viewer.user, viewer.role), byHand ? 'read' : 'write'))
    return failure(404, 'Not Found');
  if (!name || !type || !(byHand || isMedia(type))) return failure(422, 'Validation Failed');
  const id = isMedia(type) ? randomUUID() : String(nextId(world));
  world.attachments.set(id, { id, repo, name, type, bytes, signature: randomBytes(16).toString('hex') });
  const place = isMedia(type) ? `assets/${id}` : `files/${id}/${encodeURIComponent(name)}`;
  return created({ url: `${site.web}/user-attachments/${place}` });
}

/** A private one opens to a classic token only. */
function redirect(world: World, { path, viewer, site }: Incoming): Reply {
  const attachment = world.attachments.get(ADDRESS.exec(path)?.[1] ?? '');
  if (!attachment) return NOT_FOUND;
  const isLetIn = viewer && !viewer.permissions && tokenMay(viewer, attachment.repo, 'issues', 'read');
  if (attachment.repo.settings.private && !isLetIn) return NOT_FOUND;
  return { status: 302, headers: { location: signedAddress(site, attachment) } };
}

function serveStored(world: World, { path, query, token }: Incoming): Reply {
  if (token) return { status: 400, body: 'Only one auth mechanism allowed' };
  const attachment = world.attachments.get(STORED.exec(path)?.[1] ?? '');
  if (!attachment || query.get('jwt') !== attachment.signature) return NOT_FOUND;
  const headers = {
    'content-type': attachment.type,
    ...(!isMedia(attachment.type) && { 'content-disposition': 'attachment' }),
  };
  return { status: 200, headers, body: attachment.bytes };
}

function signedAddress(site: Site, { id, repo, name, signature }: Attachment): string {
  return `${site.web}/_storage/${repo.owner.id}/${repo.id}-${id}${/\.\w+$/.exec(name)?.[0] ?? ''}?v=4&jwt=${signature}`;
}

/** Adds `body_html` for a caller that asks for it. Of Markdown it renders only attachments: images get signed addresses. */
export function withRenderedBody(world: World, { headers, site }: Incoming, reply: Reply): Reply {
  const { body: text } = (reply.body ?? {}) as { body?: unknown };
  if (typeof text !== 'string' || !/\.(?:full|html)\+json/.test(headers.accept ?? '')) return reply;
  const elements = [...text.matchAll(new RegExp(ADDRESS, 'g'))].map(([path, id = '']) => {
    const attachment = world.attachments.get(id);
    if (!attachment || !isMedia(attachment.type)) return `<a href="${site.web}${path}">${id}</a>`;
    return `<img src="${signedAddress(site, attachment).replaceAll('&', '&amp;')}" style="max-width: 100%;">`;
  });
  return { ...reply, body: { ...(reply.body as object), body_html: `<p dir="auto">${elements.join('\n')}</p>` } };
}
