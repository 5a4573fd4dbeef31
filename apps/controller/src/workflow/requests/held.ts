import type { CommitSettings, Remark } from '../events.ts';
import { HAZARDS, type Hold, type Unpublished } from '../item.ts';

// Questions about a change that waits for a person. One stored by the first release has no `heldFor` and no `settings`.

/** What is wrong with its commits. Null when it was only stopped, or its branch moved. */
export function holdOf({ heldFor, shownAt, parkedAt }: Unpublished): Hold | null {
  if (heldFor !== undefined) return heldFor;
  return HAZARDS.find((hazard) => shownAt[hazard]) ?? (parkedAt ? 'refused' : null);
}

/** Whether it was made under other settings. If those are unknown, only a refusal is reason to make it again. */
export function isOutdated(change: Unpublished, { digest }: CommitSettings): boolean {
  return change.settings ? change.settings !== digest : holdOf(change) === 'refused';
}

/** GitHub's times are whole seconds, so a comment in the same second counts as later. */
export function hasCommentSince(remarks: Pick<Remark, 'ours' | 'updatedAt'>[], time: string): boolean {
  const second = Math.floor(Date.parse(time) / 1000) * 1000;
  return remarks.some((remark) => !remark.ours && Date.parse(remark.updatedAt) >= second);
}
