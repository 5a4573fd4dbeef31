import type { Decision } from '../decision.ts';
import type { EventOf, Inspection } from '../events.ts';
import { type Item, MOST_PATHS, newHead, type Policy } from '../item.ts';
import { summaryOf } from '../merge/awaited.ts';
import { awaitsGreen, resumeIfGreen } from '../merge/halts.ts';
import { advanceMerge } from '../merge/merging.ts';
import { fixChecks, resolveConflict } from '../merge/repairs.ts';
import { namesOf } from '../merge/rules.ts';
import { awaitingRecheck } from '../requests/corrections.ts';
import { onObserved } from '../requests/lifecycle.ts';
import { hearBots } from './bots.ts';
import { onHeard } from './comments.ts';
import { concludeRound } from './conclusion.ts';
import { openRound, passedCommit } from './ledger.ts';
import { barredVendors, eligibleReviewers } from './reviewers.ts';
import { startRound } from './rounds.ts';

const MOST_KNOWN_CHECKS = 200;

/** How closely an item must be watched on GitHub, where pushes, checks and edits show in no feed. */
export function watchFor(item: Item, { repo }: Policy): 'closely' | 'loosely' | null {
  if (item.phase === 'reviewing') {
    const waitsForBot = openRound(item.ledger)?.seats.some(({ kind, state }) => kind === 'bot' && state === 'waiting');
    return waitsForBot ? 'closely' : 'loosely';
  }
  if (item.phase === 'merging')
    return item.merge?.step === 'held' || item.merge?.step === 'ready' ? 'loosely' : 'closely';
  if (item.phase !== 'human' || !item.pull?.open || item.stoppedWith) return null;
  return (item.resting && repo.repair) || awaitsGreen(item) || repo.review.reviseOnRequest ? 'loosely' : null;
}

/** An inspection is used only if the item is still as it was when the inspection began. */
export function stampOf({ phase, head, ledger, merge, pull }: Item): string {
  return [phase, head?.sha, ledger.rounds.length, merge?.step, pull?.labels].join(' ');
}

export function onInspected(decision: Decision, event: EventOf<'inspected'>): void {
  const { item } = decision;
  const inspection = awaitingRecheck(item, event.inspection, decision.now);
  if (inspection.stamp !== stampOf(item)) return;
  if (inspection.subject) onObserved(decision, { subject: inspection.subject });
  if (inspection.formerBase) followRename(decision, inspection.formerBase);
  if (inspection.subject?.open) takeHead(decision, inspection);
  if (inspection.remarks) onHeard(decision, { remarks: inspection.remarks });
  if (inspection.checks)
    item.knownChecks = [...new Set([...item.knownChecks, ...namesOf(inspection.checks)])].slice(0, MOST_KNOWN_CHECKS);
  if (inspection.checks && item.head) item.head.checks = summaryOf(inspection.checks);

  if (item.phase === 'reviewing') reviewOn(decision, inspection);
  else if (item.phase === 'merging' && inspection.merge) advanceMerge(decision, inspection.merge);
  else if (item.phase === 'human' && item.resting) repairIfNeeded(decision, inspection);
  else if (awaitsGreen(item) && inspection.checks) resumeIfGreen(decision, inspection.checks);
}

/** A review holds under the base branch's new name. */
function followRename(decision: Decision, former: string): void {
  const { ledger, pull } = decision.item;
  if (!pull) return;
  for (const round of ledger.rounds) if (round.baseBranch === former) round.baseBranch = pull.baseBranch;
  decision.note(`The base branch ${former} was renamed to ${pull.baseBranch}`);
}

function takeHead(decision: Decision, { subject, isCleanMerge = false, paths }: Inspection): void {
  const { item, now } = decision;
  const [before, sha] = [item.head, subject?.pull?.head];
  if (!sha) return;
  if (before?.sha !== sha) {
    item.head = newHead(sha, isCleanMerge && before?.ours === true, now);
    if (item.merge?.step === 'updating') item.merge.step = 'checking';
    if (isCleanMerge && item.pull?.fork?.approvedHead === before?.sha && item.pull?.fork)
      item.pull.fork.approvedHead = sha;
    if (isCleanMerge && before && passedCommit(item.ledger)?.head === before.sha) {
      item.ledger.carryOvers.push({ from: before.sha, to: sha, at: now.toISOString() });
      decision.note(`The review carries over to ${sha.slice(0, 7)}, a clean merge of the base`);
    } else decision.note(`The branch moved to ${sha.slice(0, 7)}`);
  }
  if (paths) item.paths = paths.slice(0, MOST_PATHS);
}

function reviewOn(decision: Decision, { remarks, base = null }: Inspection): void {
  const { item, policy } = decision;
  const round = openRound(item.ledger);
  if (!round) return;
  const hasMoved = round.of === 'code' && (round.head !== item.head?.sha || round.baseBranch !== item.pull?.baseBranch);
  // A reviewer may have been chosen before its vendor was known, and turn out to be the author's.
  const eligible = eligibleReviewers(policy, barredVendors(item, policy));
  const awaitsIneligible = round.seats.some(
    ({ kind, state, reviewer }) => kind === 'agent' && state === 'waiting' && !eligible.includes(reviewer),
  );
  if (hasMoved || awaitsIneligible) {
    startRound(decision);
    return;
  }
  round.base ??= base;
  if (remarks) hearBots(decision, remarks);
  concludeRound(decision);
}

/** Once a person has pushed, the branch is theirs, and so is putting it right. */
function repairIfNeeded(decision: Decision, { checks = [], conflicts }: Inspection): void {
  const { item, policy } = decision;
  if (!item.head?.ours || !policy.repo.repair) item.resting = false;
  else if (conflicts) resolveConflict(decision);
  else if (summaryOf(checks) === 'red') fixChecks(decision, checks);
}
