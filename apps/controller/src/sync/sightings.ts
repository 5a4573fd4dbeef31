import type { ListedIssue } from '@nightcrew/forge';
import { earlyLookAt } from './schedule.ts';

/**
 * Which of a repository's recently changed issues deserve a closer look. A change gets a few, because what caused it may
 * show later than it does, and a second change within the same second may not show at all.
 */
export class Sightings {
  #known = new Map<number, { stamp: string; seenAt: number; lookedAt: number }>();

  due(recent: ListedIssue[], now: number): ListedIssue[] {
    return recent.filter((issue) => {
      const known = this.#known.get(issue.number);
      return known?.stamp !== stampOf(issue) || earlyLookAt(known.seenAt, known.lookedAt) <= now;
    });
  }

  /** Records that all that were due at `now` have had their look. */
  looked(recent: ListedIssue[], now: number): void {
    const sightings = recent.map((issue) => {
      const [known, stamp] = [this.#known.get(issue.number), stampOf(issue)];
      return [issue.number, { stamp, seenAt: known?.stamp === stamp ? known.seenAt : now, lookedAt: now }] as const;
    });
    this.#known = new Map(sightings);
  }
}

function stampOf({ updatedAt, open, labels, listed }: ListedIssue): string {
  return JSON.stringify([updatedAt, open, labels, listed.summary.comments]);
}
