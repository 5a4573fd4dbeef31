import { backoffMs } from '../../outbox/waits.ts';
import type { Recipient } from '../../workflow/notices/recipients.ts';

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 15 * 60_000;
/** Tries are counted and not hours, so that time asleep or switched off costs a notice nothing. 105 take a day. */
const MOST_TRIES: Record<Recipient['kind'], number> = { receiver: 105, requester: 105, hook: 3 };

/** The pause before the next try, or null to give up. */
export function retryDelayMs(kind: Recipient['kind'], failures: number): number | null {
  return failures < MOST_TRIES[kind] ? backoffMs(failures, FIRST_DELAY_MS, LONGEST_DELAY_MS) : null;
}
