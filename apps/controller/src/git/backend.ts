import { spawn } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { gitEnvironment } from '@nightcrew/host';
import { MIRROR_CONFIG, type Mirror } from './mirror.ts';

export const GIT_PATHS = ['/info/refs', '/git-upload-pack', '/git-receive-pack'];

/**
 * Serves the mirror's branches and tags through `git http-backend`, and the refs of the lease or take-over that has
 * `refPrefix`. Git refuses to update a hidden ref or to send what only hidden refs reach, so hiding does the access
 * control. That holds only in protocol version 0, which is why the client's Git-Protocol header is not passed on.
 */
export function serveGit(
  mirror: Mirror,
  refPrefix: string | null,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const own = refPrefix ? [`!${refPrefix.slice(0, -1)}`] : [];
  const config = {
    ...MIRROR_CONFIG,
    'http.receivepack': String(refPrefix !== null),
    'http.getanyfile': 'false',
    'receive.hideRefs': ['refs', ...own],
    'receive.autogc': 'false',
    'uploadpack.hideRefs': ['refs', '!refs/heads', '!refs/tags', ...own],
  };
  const env = {
    GIT_PROJECT_ROOT: mirror.dir,
    GIT_HTTP_EXPORT_ALL: '1',
    PATH_INFO: path,
    REQUEST_METHOD: request.method ?? 'GET',
    QUERY_STRING: request.url?.split('?')[1] ?? '',
    CONTENT_TYPE: request.headers['content-type'] ?? '',
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
  };
  const backend = spawn('git', ['http-backend'], {
    env: gitEnvironment({ config, env }),
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  backend.on('error', () => response.destroy());
  // The backend may answer, and close its input, before it has read the whole request.
  backend.stdin.on('error', () => {});
  response.on('close', () => {
    backend.stdin.destroy();
    backend.stdout.destroy();
  });
  request.pipe(backend.stdin);

  let head = Buffer.alloc(0);
  const readHead = (chunk: Buffer): void => {
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf('\r\n\r\n');
    if (end === -1) return;
    const lines = head.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(/: (.*)/, 2)));
    response.writeHead(Number.parseInt(Status, 10), headers).write(head.subarray(end + 4));
    backend.stdout.off('data', readHead).pipe(response);
  };
  backend.stdout.on('data', readHead);
  backend.on('close', () => response.headersSent || response.writeHead(500).end());
}
