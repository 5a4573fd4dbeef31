import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import { preview, type ReviewContext } from '../context.ts';
import { currentHistory } from '../records.ts';
import { type Opinion, requestReview } from '../request.ts';

/** What Claude Code gives a Stop hook. */
export const stopSchema = z.object({
  session_id: z.string().max(80),
  prompt_id: z.string().max(80).nullish(),
  transcript_path: z.string().nullish(),
  /** The agent is going on because a Stop hook told it to. */
  stop_hook_active: z.boolean(),
});
export type Stop = z.infer<typeof stopSchema>;

/** Reviews what the turn has changed, unless the turn has had its review. Null when there is no news. */
export async function reviewAtStop(context: ReviewContext, stop: Stop, signal: AbortSignal): Promise<Opinion | null> {
  const { store } = context;
  const automatic = (await store.settings())?.automatic;
  if (!automatic) return null;
  const task = `claude ${stop.session_id} ${stop.prompt_id ?? randomUUID()}`;
  const [{ reviews, lastStop }, snapshot] = [await currentHistory(store), await preview(context, { task })];

  const transcript = stop.transcript_path ? await stat(stop.transcript_path).catch(() => null) : null;
  const turnBegan = Math.max(Date.parse(lastStop?.at ?? automatic.since), transcript?.birthtimeMs ?? 0);
  const hasAsked = reviews.some((review) => review.task !== null && Date.parse(review.at) > turnBegan);
  // What the fixes left behind is remembered too, or the next mere question would have them reviewed.
  const isCovered = stop.stop_hook_active || hasAsked || snapshot.isEmpty || snapshot.id === lastStop?.snapshot;
  const opinion = isCovered ? null : await requestReview(context, { task, signal });

  const left = { at: new Date().toISOString(), snapshot: ((isCovered || opinion?.review) && snapshot.id) || null };
  await store.changeHistory((history) => ({ ...history, lastStop: left }));
  return opinion?.repeated ? null : opinion;
}
