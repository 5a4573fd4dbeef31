import type { Check } from '@nightcrew/forge';
import { MINUTE_MS } from '@nightcrew/protocol';
import type { Head, Item, Policy } from '../item.ts';
import { awaitsGreen } from './halts.ts';

/** GitHub ends a job after this long. A check that is still pending was cancelled, or waits for a person. */
const LONGEST_CHECK_MS = 6 * 60 * MINUTE_MS;
/** Time for a person to run a job again the morning after. Stopped items that pile up must not crowd out live merges. */
const STOPPED_MS = 24 * 60 * MINUTE_MS;

export interface Awaited {
  /** With `checks`, nothing can go on until their `summaryOf` changes, which is cheap to read. */
  what: 'checks' | 'anything';
  /** In epoch milliseconds. */
  until: number;
}

export function summaryOf(checks: Check[]): NonNullable<Head['checks']> {
  return (['red', 'pending', 'green'] as const).find((state) => checks.some((one) => one.state === state)) ?? 'none';
}

/** What a merge or a repair waits to hear from machines, and so must be read soon however much else there is. */
export function awaitedBy(item: Item, { repo }: Policy): Awaited | null {
  const { head, merge } = item;
  if (!head) return null;
  const openEnded = (what: Awaited['what']): Awaited => ({ what, until: Infinity });
  if (merge?.step === 'updating') return openEnded('anything');
  if (merge?.step === 'checking') return openEnded(head.checks === 'pending' ? 'checks' : 'anything');
  if (awaitsGreen(item)) return { what: 'checks', until: Date.parse(head.seenAt) + STOPPED_MS };
  if (item.phase !== 'human' || !item.resting || !repo.repair) return null;
  // One that is red and still resting waits for a re-run.
  if (!head.checks || head.checks === 'red') return openEnded('anything');
  const lastsMs = head.checks === 'pending' ? LONGEST_CHECK_MS : repo.autopilot.checksGraceSeconds * 1000;
  return { what: 'checks', until: Date.parse(head.rerun?.since ?? head.seenAt) + lastsMs };
}
