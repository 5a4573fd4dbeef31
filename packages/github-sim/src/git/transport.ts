import { basename } from 'node:path';
import { noticePush } from '../model/pushes.ts';
import type { Repo, World } from '../model/state.ts';
import { tokenMay } from '../model/token-limits.ts';
import { atLeast, findRepo, fullName, roleOn, type Viewer } from '../model/world.ts';
import type { Incoming } from '../server/incoming.ts';
import type { Reply } from '../server/reply.ts';
import { pipeGit } from './bare.ts';
import { branchesOpenTo, largeFileErrors, refusalOf } from './push-policy.ts';
import { type RefUpdate, ruleViolations } from './rule-violations.ts';

const GIT_PATH = /^\/([^/]+)\/([^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

/** The first reply of a fetch, which in version 2 of the protocol is the same for every repository. */
let capabilities: Reply | undefined;

export function isGitRequest({ path }: Incoming): boolean {
  return GIT_PATH.test(path);
}

export function isPush({ path }: Incoming): boolean {
  return path.endsWith('/git-receive-pack');
}

function refuse(status: number, text: string): Reply {
  const challenge = status === 401 && { 'www-authenticate': 'Basic realm="GitHub"' };
  return { status, headers: { 'content-type': 'text/plain', ...challenge }, body: `${text}\n` };
}

/** Serves git's smart HTTP protocol. */
export async function serveGit(world: World, request: Incoming): Promise<Reply> {
  const { viewer, token, query } = request;
  const [, owner = '', name = '', action = ''] = GIT_PATH.exec(request.path) ?? [];
  const repo = findRepo(world, decodeURIComponent(owner), name);
  const writing = isPush(request) || query.get('service') === 'git-receive-pack';
  if (!viewer && (token || writing || !repo || repo.settings.private)) return refuse(401, 'Invalid username or token.');
  if (!repo || (viewer && !tokenMay(viewer, repo, 'metadata', 'read'))) return refuse(404, 'Repository not found.');
  if (viewer && !tokenMay(viewer, repo, 'contents', writing ? 'write' : 'read')) {
    return refuse(403, 'Write access to repository not granted.');
  }
  if (
    query.get('service') === 'git-upload-pack' &&
    action === 'info/refs' &&
    request.headers['git-protocol'] === 'version=2'
  ) {
    if (capabilities?.status !== 200) capabilities = await runBackend(world, repo, action, request);
    return capabilities;
  }
  if (!writing || !viewer) return runBackend(world, repo, action, request);

  if (repo.settings.archived) return refuse(403, 'This repository was archived so it is read-only.');
  if (!atLeast(roleOn(repo, viewer.user, viewer.role), 'write') && branchesOpenTo(viewer, repo).length === 0) {
    return refuse(403, `Permission to ${fullName(repo)}.git denied to ${viewer.user.login}.`);
  }
  if (!isPush(request)) return runBackend(world, repo, action, request);
  const refusal = await vetPush(world, viewer, repo, request.body);
  if (refusal) return refusal;
  const reply = await runBackend(world, repo, action, request);
  await noticePush({ world, actor: viewer.user }, repo);
  return reply;
}

async function runBackend(world: World, repo: Repo, action: string, request: Incoming): Promise<Reply> {
  const output = await pipeGit(repo, ['http-backend'], request.body, {
    config: { 'http.receivepack': 'true', 'receive.hideRefs': 'refs/pull', 'uploadpack.allowFilter': 'true' },
    env: {
      GIT_PROJECT_ROOT: world.dir,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: `/${basename(repo.dir)}/${action}`,
      REQUEST_METHOD: request.method,
      QUERY_STRING: String(request.query),
      CONTENT_TYPE: request.headers['content-type'] ?? '',
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
      HTTP_GIT_PROTOCOL: String(request.headers['git-protocol'] ?? ''),
    },
  });
  const boundary = output.indexOf('\r\n\r\n');
  const lines = String(output.subarray(0, boundary)).matchAll(/^([\w-]+): (.*)$/gm);
  const { status = '200', ...headers } = Object.fromEntries(
    [...lines].map(([, key, value]) => [key?.toLowerCase(), value]),
  );
  return { status: Number.parseInt(status, 10), headers, body: output.subarray(boundary + 4) };
}

function packet(text: string): string {
  return `${(Buffer.byteLength(text) + 4).toString(16).padStart(4, '0')}${text}`;
}

function parsePush(body: Buffer): { updates: RefUpdate[]; sideband: boolean; pack: Buffer } {
  const updates: RefUpdate[] = [];
  const real = (sha?: string): string | undefined => (sha && /[^0]/.test(sha) ? sha : undefined);
  let offset = 0;
  for (;;) {
    const length = Number.parseInt(String(body.subarray(offset, offset + 4)), 16);
    if (!(length > 4)) break;
    const [, from, to, ref] =
      /^(\w{40}) (\w{40}) ([^\0\n]+)/.exec(String(body.subarray(offset + 4, offset + length))) ?? [];
    if (ref) updates.push({ ref, from: real(from), to: real(to) });
    offset += length;
  }
  return { updates, sideband: body.subarray(0, offset).includes('side-band'), pack: body.subarray(offset + 4) };
}

/** Answers a push that breaks a rule. A hook could refuse it too, but could not word the per-ref reason. */
async function vetPush(world: World, viewer: Viewer, repo: Repo, body: Buffer): Promise<Reply | undefined> {
  const { updates, pack } = parsePush(body);
  // Kept as a pack: a real project's history takes minutes to write out as a file for each object.
  if (pack.length > 0) await pipeGit(repo, ['index-pack', '--stdin', '--fix-thin'], pack);
  const errors = await largeFileErrors(repo, updates);
  const reasons =
    errors.length > 0
      ? updates.map(() => 'pre-receive hook declined')
      : await Promise.all(updates.map((update) => refusalOf(world, viewer, repo, update)));
  if (!reasons.some(Boolean)) return undefined;
  for (const update of updates) {
    const broken = await ruleViolations(viewer, repo, update);
    if (broken.length > 0)
      errors.push([`GH013: Repository rule violations found for ${update.ref}.`, ...broken].join('\n- '));
  }
  return rejection(body, reasons, errors);
}

export function rejectPush(body: Buffer, reason: string): Reply {
  return rejection(body, [reason], []);
}

function rejection(body: Buffer, reasons: (string | undefined)[], errors: string[]): Reply {
  const { updates, sideband } = parsePush(body);
  const verdicts = updates.map(({ ref }, index) => `ng ${ref} ${reasons[index] ?? 'atomic push failure'}\n`);
  const report = `${['unpack ok\n', ...verdicts].map(packet).join('')}0000`;
  const printed = errors.map((error) => packet(`\x02error: ${error}\n`)).join('');
  return {
    status: 200,
    headers: { 'content-type': 'application/x-git-receive-pack-result' },
    body: sideband ? `${printed}${packet(`\x01${report}`)}0000` : report,
  };
}
