import { ForgeError, retryInMs } from '@nightcrew/forge';
import { GitError, type Loop, sleep, startLoop } from '@nightcrew/host';
import { messageOf, UserError } from '@nightcrew/protocol';
import { type AliasedRawBuilder, type RawBuilder, sql } from 'kysely';
import { fromNow, NOW } from '../db/sql.ts';
import { isOutage } from '../git/outage.ts';
import type { Store } from '../store/store.ts';
import { backoffMs, lagMs, waitingReason } from './waits.ts';

type OutboxDeps = Pick<Store, 'config' | 'db' | 'log' | 'scrub' | 'signals'>;

/** Stored writes, each in a line that is sent in order. */
export interface Lines<Line, Row> {
  /** Says that one was added. */
  signal: 'outbox' | 'edits';
  /** The oldest row of each line that is not busy: those that are due first, and among them the oldest. */
  heads(busy: Line[]): Promise<(Row & { due: boolean })[]>;
  lineOf(row: Row): Line;
  send(row: Row, stopping: AbortSignal): Promise<void>;
}

/** Writes take turns anyway. A few lines at once lets one's git and reads overlap another's pause. */
export const LINES_AT_ONCE = 4;
export const DUE: AliasedRawBuilder<boolean, 'due'> = sql<boolean>`coalesce(not_before <= ${NOW}, true)`.as('due');

/** For a git failure that is neither an outage nor a plain refusal. */
const MOST_GIT_FAILURES = 4;
/** For an error that we do not know, which may be a fault of our own that no retry cures. */
const MOST_FAILURES = 8;
const FIRST_RETRY_MS = 500;
const REST_MS = 500;
const IDLE_MS = 30_000;

/** Sends what the lines hold, with none waiting for another's trouble. */
export function startLines<Line, Row extends { tries: number }>(ctx: OutboxDeps, lines: Lines<Line, Row>): Loop {
  const sending = new Map<Line, Promise<void>>();
  const report = (error: unknown): void => ctx.log.error({ reason: messageOf(error) }, 'the outbox failed');
  const startedAt = performance.now();

  /** A repeat looks for the earlier try, so that must have had time to show, even if no delay could be stored. */
  async function send(row: Row, signal: AbortSignal): Promise<void> {
    if (row.tries > 0) await sleep(startedAt + lagMs(ctx) - performance.now(), signal);
    try {
      await lines.send(row, signal);
    } catch (error) {
      report(error);
      await sleep(lagMs(ctx), signal);
    }
  }

  const loop: Loop = startLoop(async (signal) => {
    if (sending.size >= LINES_AT_ONCE) return REST_MS;
    const heads = await lines.heads([...sending.keys()]);
    for (const row of heads.filter(({ due }) => due).slice(0, LINES_AT_ONCE - sending.size)) {
      const sent = send(row, signal).then(() => {
        sending.delete(lines.lineOf(row));
        loop.wake();
      });
      sending.set(lines.lineOf(row), sent);
    }
    return heads.length + sending.size > 0 ? REST_MS : IDLE_MS;
  }, report);
  ctx.signals.on(lines.signal, loop.wake);
  return {
    wake: loop.wake,
    async stop(): Promise<void> {
      await loop.stop();
      await Promise.all(sending.values());
    },
  };
}

export function isFinal(error: unknown, failures: number): boolean {
  if (isOutage(error)) return false;
  if (error instanceof UserError || error instanceof ForgeError) return true;
  return failures >= (error instanceof GitError ? MOST_GIT_FAILURES : MOST_FAILURES);
}

/** An outage is waited out however long it lasts, at no more than a try a minute: giving up would drop the work. */
export function delayAfter(
  ctx: OutboxDeps,
  error: unknown,
  { tries, failures }: { tries: number; failures: number },
): { until: RawBuilder<Date>; reason: string; failures: number } {
  const pause = retryInMs(error) ?? backoffMs(tries + 1, FIRST_RETRY_MS);
  return {
    until: fromNow(Math.max(pause, lagMs(ctx))),
    reason: ctx.scrub(waitingReason(error)),
    failures: isOutage(error) ? failures : failures + 1,
  };
}
