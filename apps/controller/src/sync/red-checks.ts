import type { Check } from '@nightcrew/forge';
import type { Repo } from '../store/repos.ts';
import type { InspectedCheck } from '../workflow/events.ts';
import type { Item } from '../workflow/item.ts';
import { summaryOf } from '../workflow/merge/awaited.ts';

/** Whether a check has failed that Nightcrew may do something about. */
export function actsOnRed({ phase, resting, head, halt }: Item, checks: Check[]): boolean {
  return summaryOf(checks) === 'red' && (phase === 'merging' || resting || Boolean(halt && head?.redOnBase));
}

/** Adds what tells a chance failure, and one that the base branch has too, from one that needs an agent. */
export async function weighChecks(
  { forge }: Repo,
  item: Item,
  checks: Check[],
  { head, base }: { head: string; base: string },
): Promise<InspectedCheck[]> {
  const isRefused = item.head?.sha === head && item.head.rerun?.refused;
  const mayRerun = !isRefused && checks.some(({ jobId }) => jobId !== null);
  const [reruns, onBase] = await Promise.all([mayRerun ? forge.reruns?.on(head) : undefined, forge.checks.on(base)]);
  return checks.map((check) => ({
    ...check,
    rerun: check.jobId === null ? undefined : reruns?.get(check.jobId),
    onBase: summaryOf(onBase.filter(({ name }) => name === check.name)),
  }));
}
