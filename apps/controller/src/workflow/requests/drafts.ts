import type { Stage } from '@nightcrew/protocol';
import type { Decision } from '../decision.ts';
import type { Item, Policy, Unpublished } from '../item.ts';

// With `draftOnFailure`, work that fails `check` is published all the same, and is a draft until a later job passes.

/** A person's branch is not ours to break, and a polish is not worth a pull request that has passed review. */
export function mayDraft({ pull, branch }: Item, stage: Stage, { repo }: Pick<Policy, 'repo'>): boolean {
  const isOurs = !pull?.open || (!pull.fork && branch.startsWith(repo.branchPrefix));
  return repo.draftOnFailure && isOurs && stage !== 'polish';
}

/** Brings the item, and its pull request if that is open, in line with a change that has reached GitHub. */
export function takeCheckOutcome(decision: Decision, { failedCheck }: Unpublished): void {
  const { item } = decision;
  const { pull, madeDraft } = item;
  if (failedCheck) item.failedCheck = { kind: failedCheck.kind, message: failedCheck.message };
  else {
    if (item.failedCheck) decision.note('It no longer fails its check');
    delete item.failedCheck;
    delete item.madeDraft;
  }
  // A draft that a person made stays one until they say otherwise.
  if (pull?.open && (failedCheck || madeDraft))
    decision.write({ kind: 'draft', number: pull.number, draft: failedCheck !== undefined });
}
