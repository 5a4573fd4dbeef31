import { ForgeError } from '@nightcrew/forge';
import { z } from 'zod';

export type Headers = Record<string, string | number | undefined>;

const errorBody = z.object({
  message: z.string().catch(''),
  errors: z
    .array(z.union([z.string(), z.object({ message: z.string().optional(), code: z.string().optional() })]))
    .catch([]),
});

const FIRST_SECONDARY_WAIT_MS = 60_000;
const LONGEST_SECONDARY_WAIT_MS = 15 * 60_000;

/** Reads a failed reply. `strikes` counts the throttled replies since the last good one. */
export function classifyReply(
  reply: { status: number; headers: Headers; data: unknown },
  strikes: number,
  now: number,
): ForgeError {
  const { status, headers } = reply;
  const said = explanation(reply.data);
  const message = `GitHub answered ${status}${said && `: ${said}`}`;
  const wait = status === 403 || status === 429 ? throttledFor(status, headers, said, strikes, now) : null;
  if (wait !== null)
    return new ForgeError('throttled', "GitHub's rate limit was reached", {
      status,
      retryAt: now + wait,
      retryInMs: wait,
    });
  if (status === 401)
    return new ForgeError('unauthorized', `${message}. The token is wrong or has expired`, { status });
  if (status === 404 || status === 410) return new ForgeError('missing', message, { status });
  return new ForgeError(status >= 400 && status < 500 ? 'refused' : 'unclear', message, {
    status,
    invalid: status === 422,
  });
}

/** Whether a fine-grained token or an App was refused for want of a permission, which no other request will have either. */
export function lacksPermission(error: unknown): error is ForgeError {
  return error instanceof ForgeError && error.kind === 'refused' && /not accessible by/i.test(error.message);
}

function throttledFor(status: number, headers: Headers, said: string, strikes: number, now: number): number | null {
  const retryAfter = Number(headers['retry-after']);
  if (retryAfter >= 0) return retryAfter * 1000;
  const untilReset = msUntilReset(headers, now);
  if (untilReset !== null) return untilReset;
  if (status !== 429 && !/rate limit|abuse/i.test(said)) return null;
  return Math.min(FIRST_SECONDARY_WAIT_MS * 2 ** strikes, LONGEST_SECONDARY_WAIT_MS);
}

/** How long until a used-up quota returns, by GitHub's own clock where it gives one. Null while some remains. */
export function msUntilReset(headers: Headers, now: number): number | null {
  const reset = Number(headers['x-ratelimit-reset']) * 1000;
  if (Number(headers['x-ratelimit-remaining']) !== 0 || Number.isNaN(reset)) return null;
  return Math.max(1000, reset - (Date.parse(String(headers.date)) || now));
}

function explanation(data: unknown): string {
  const body = errorBody.safeParse(data);
  if (!body.success) return '';
  const details = body.data.errors.map((error) => (typeof error === 'string' ? error : (error.message ?? error.code)));
  return [body.data.message, ...details].filter(Boolean).join('; ');
}
