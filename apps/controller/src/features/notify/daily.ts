import { DAY_MS, describeDigest, summarizeDigest } from '@nightcrew/protocol';
import { notify } from '../../store/notices.ts';
import { readSetting, writeSetting } from '../../store/settings.ts';
import { type Store, transact } from '../../store/store.ts';
import { readDigest } from './digest.ts';

/** Whether it is past `time` on a local day that has had no digest. */
export function isDigestDue(time: string, last: Date | null, now: Date): boolean {
  const [hours = 0, minutes = 0] = time.split(':').map(Number);
  const today = (hour: number, minute: number): number => new Date(now).setHours(hour, minute, 0, 0);
  return now.getTime() >= today(hours, minutes) && (last === null || last.getTime() < today(0, 0));
}

export async function sendDigestIfDue(ctx: Store, now: Date): Promise<void> {
  const { digestAt } = ctx.config.notify;
  if (!digestAt) return;
  const until = await readSetting(ctx.db, 'digestedUntil');
  const last = until ? new Date(until) : null;
  if (!isDigestDue(digestAt, last, now)) return;
  const digest = await readDigest(ctx, last ?? new Date(now.getTime() - DAY_MS), now);
  await transact(ctx, async (tx) => {
    await writeSetting(tx.db, 'digestedUntil', digest.until);
    const headline = `Nightcrew: ${summarizeDigest(digest)}`;
    await notify(tx, { event: 'digest', headline, text: describeDigest(digest), digest });
  });
}
