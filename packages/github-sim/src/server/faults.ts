import { unescape as decode } from 'node:querystring';
import { sameName } from '../model/world.ts';
import type { Incoming } from './incoming.ts';
import { failure, type Reply } from './reply.ts';

/** Something to wait for: a promise, or a callback that may return one. */
export type Hold = Promise<unknown> | ((request: { method: string; path: string; login?: string }) => unknown);

export interface FaultRule {
  /** Any method, if left out. */
  method?: string;
  /** Tested against the path, encoded or decoded, without its query or `/api/v3`. Git's paths count too. */
  path: RegExp;
  login?: string;
  /** How many requests it applies to. Left out, it applies until disposed of. */
  times?: number;
  /** Holds the request before it takes effect. */
  before?: Hold;
  /** Answers with this, and the request takes no effect. */
  reply?: Reply;
  /** Answers a push with `[remote rejected]` and this reason, as GitHub does for faults of its own too. */
  rejectPush?: string;
  /** Holds the reply after the request took effect. */
  after?: Hold;
  /** Lets the request take effect, then closes the connection with no reply. */
  drop?: boolean;
}

export class Faults {
  private readonly remaining = new Map<FaultRule, number>();

  add(rule: FaultRule): () => void {
    const own = { ...rule };
    this.remaining.set(own, rule.times ?? Number.POSITIVE_INFINITY);
    return () => void this.remaining.delete(own);
  }

  /** Spends one use of the oldest rule that matches. */
  take({ method, path, viewer }: Incoming): FaultRule | undefined {
    for (const [rule, times] of this.remaining) {
      if (times <= 0 || !sameName(rule.method ?? method, method)) continue;
      if (rule.login && !sameName(rule.login, viewer?.user.login ?? '')) continue;
      if (![path, decode(path)].some((form) => form.search(rule.path) >= 0)) continue;
      this.remaining.set(rule, times - 1);
      return rule;
    }
    return undefined;
  }
}

export async function waitFor(hold: Hold | undefined, { method, path, viewer }: Incoming): Promise<void> {
  await (typeof hold === 'function' ? hold({ method, path, login: viewer?.user.login }) : hold);
}

/** The reply to someone whose hourly quota is spent. */
export function primaryRateLimit(resetInSeconds: number): Reply {
  return {
    ...failure(403, 'API rate limit exceeded.'),
    headers: {
      'x-ratelimit-limit': '5000',
      'x-ratelimit-used': '5000',
      'x-ratelimit-remaining': '0',
      'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000 + resetInSeconds)),
    },
  };
}

/** The reply to someone going too fast. GitHub does not always say how long to wait. */
export function secondaryRateLimit(retryAfterSeconds?: number): Reply {
  return {
    ...failure(403, 'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.'),
    headers: retryAfterSeconds === undefined ? {} : { 'retry-after': String(retryAfterSeconds) },
  };
}
