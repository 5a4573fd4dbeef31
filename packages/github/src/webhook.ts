import { createHmac, timingSafeEqual } from 'node:crypto';
import type { WebhookHint, WebhookRequest } from '@nightcrew/forge';
import { z } from 'zod';

const numbered = z.object({ number: z.number() }).optional();
const onCommit = z.object({ head_sha: z.string() }).optional();
const payloadShape = z.object({
  repository: z.object({ id: z.number() }).nullish(),
  issue: numbered,
  pull_request: numbered,
  check_run: onCommit,
  check_suite: onCommit,
  sha: z.string().optional(),
  ref: z.string().optional(),
});

const FEED_EVENTS = ['issues', 'issue_comment', 'pull_request', 'pull_request_review', 'pull_request_review_comment'];

export function readWebhook(request: WebhookRequest, secret: string): WebhookHint | 'unsigned' | 'malformed' {
  if (!isSigned(request, secret)) return 'unsigned';
  const payload = payloadShape.safeParse(payloadOf(request)).data;
  if (!payload) return 'malformed';
  const { repository, issue, pull_request, check_run, check_suite, sha, ref } = payload;
  const event = request.headers['x-github-event'];
  return {
    repoId: repository?.id.toString(),
    feed: FEED_EVENTS.includes(String(event)),
    inline: event === 'pull_request_review_comment',
    number: (pull_request ?? issue)?.number,
    commit: (check_run ?? check_suite)?.head_sha ?? sha,
    branch: /^refs\/heads\/(.+)/.exec(ref ?? '')?.[1],
  };
}

function isSigned({ headers, body }: WebhookRequest, secret: string): boolean {
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
  const given = Buffer.from(String(headers['x-hub-signature-256']));
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** A repository's webhook sends a form unless it is told to send JSON. */
function payloadOf({ headers, body }: WebhookRequest): unknown {
  const text = new TextDecoder().decode(body);
  const isForm = String(headers['content-type']).startsWith('application/x-www-form-urlencoded');
  try {
    return JSON.parse(isForm ? (new URLSearchParams(text).get('payload') ?? '') : text);
  } catch {
    return null;
  }
}
