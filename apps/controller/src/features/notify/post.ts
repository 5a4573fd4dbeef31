import type { Post } from './formats.ts';

const TIMEOUT_MS = 10_000;

/** Throws unless the receiver takes it. The reason never quotes the request or the reply: either may hold a secret. */
export async function post({ url, headers, body }: Post, stopping: AbortSignal, timeoutMs = TIMEOUT_MS): Promise<void> {
  const timeout = AbortSignal.timeout(timeoutMs);
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'nightcrew', ...headers },
    body,
    redirect: 'manual',
    signal: AbortSignal.any([stopping, timeout]),
  }).catch((error: { cause?: { code?: string } }) => {
    const cause = error.cause?.code ?? 'the request could not be made';
    throw new Error(timeout.aborted ? 'it did not answer in time' : `it could not be reached (${cause})`);
  });
  await response.body?.cancel().catch(() => {});
  const isRedirect = response.status >= 300 && response.status < 400;
  if (!response.ok)
    throw new Error(`it answered ${response.status}${isRedirect ? ', and redirects are not followed' : ''}`);
}
