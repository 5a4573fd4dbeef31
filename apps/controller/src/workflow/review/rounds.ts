import { clip, hasGate, type Reviewed, type Round, roleNamed, type Seat } from '@nightcrew/protocol';
import type { Decision } from '../decision.ts';
import type { EventOf } from '../events.ts';
import { type Item, isOnAutopilot } from '../item.ts';
import { closeRound, lastVerdict, openRound, raiseAll, unsettled } from './ledger.ts';
import { messages } from '../messages.ts';
import { reviewMessages } from './messages.ts';
import { barredVendors, eligibleReviewers } from './reviewers.ts';
import { startRole } from '../requests/roles.ts';
import { createParts } from '../backlog/splitting.ts';

export const SUMMARY_CHARS = 4000;

const failedRounds = (of: Reviewed): string => `failed-${of}-round`;

/** Whether the pull request's head is a commit of ours that no round has ruled on. */
export function owesReview({ item, policy }: Decision): boolean {
  if (!hasGate(policy.repo) || !item.pull?.open || !item.head?.ours) return false;
  const carried = item.ledger.carryOvers.some(({ to }) => to === item.head?.sha);
  return !carried && lastVerdict(item.ledger)?.head !== item.head.sha;
}

/** Sends the pull request's head, or else the proposal, to every reviewer at once. */
export function startRound(decision: Decision): void {
  const { item, policy } = decision;
  const { bots } = policy.repo.review;
  if (item.pull?.open && item.pull.fork && item.pull.fork.approvedHead !== item.head?.sha) {
    giveUpRound(decision, 'the fork has commits that no maintainer has asked about');
    return;
  }
  // A round that takes another's place, as when the branch moves, is for whoever asked for that one.
  const adviceOnly = openRound(item.ledger)?.adviceOnly;
  decision.stopJobs();
  decision.leaveChain();
  const avoidVendors = barredVendors(item, policy);
  const agents = eligibleReviewers(policy, avoidVendors);
  if (agents.length + bots.length === 0) {
    decision.note('No reviewer is left to ask');
    decision.handToPerson(reviewMessages.noReviewer(avoidVendors, policy));
    return;
  }
  if (!decision.spendJob()) return;

  const pull = item.pull?.open ? item.pull : null;
  const seat = (reviewer: string, kind: Seat['kind']): Seat => ({
    reviewer,
    kind,
    state: 'waiting',
    summary: '',
    findings: [],
    costUsd: null,
  });
  const round: Round = {
    number: item.ledger.rounds.length + 1,
    of: pull ? 'code' : 'design',
    head: (pull && item.head?.sha) ?? null,
    base: null,
    baseBranch: pull?.baseBranch ?? null,
    startedAt: decision.now.toISOString(),
    pingedAt: null,
    seats: [...agents.map((agent) => seat(agent, 'agent')), ...bots.map(({ login }) => seat(login, 'bot'))],
    outcome: 'open',
    ...(adviceOnly && { adviceOnly }),
  };
  item.ledger.rounds.push(round);
  item.phase = 'reviewing';
  decision.note(
    `Review round ${round.number} started${round.head ? ` on ${round.head.slice(0, 7)}` : ' on the design'}`,
  );
  for (const agent of agents)
    decision.effects.push({
      type: 'enqueue',
      stage: 'review',
      note: null,
      agent,
      avoidVendors,
      tags: [],
      isSeat: true,
    });
  if (bots.length > 0) decision.comment(reviewMessages.ping(round, item.ledger, bots), { round: round.number });
}

export function onReviewFinished(decision: Decision, { agent, result, base, costUsd }: EventOf<'job-finished'>): void {
  const { ledger } = decision.item;
  const round = openRound(ledger);
  const seat = round?.seats.find(({ kind, reviewer }) => kind === 'agent' && reviewer === agent);
  if (!round || !seat) return;
  seat.costUsd = costUsd;
  if (result.outcome !== 'reviewed' || !result.findings) {
    giveUpRound(decision, `${agent} could not review it`, result.body);
    return;
  }
  round.base = base;
  seat.state = 'answered';
  seat.summary = clip(result.body, SUMMARY_CHARS);
  seat.findings = raiseAll(ledger, round, agent, result.findings);
  // The verdict waits for a look at GitHub, which shows whether this is still the commit to rule on.
  if (round.seats.every(({ state }) => state !== 'waiting')) decision.write({ kind: 'inspect' });
}

/** A review that did not happen is not a pass, and costs no round. */
export function giveUpRound(decision: Decision, reason: string, detail = ''): void {
  decision.note(`Not reviewed: ${reason}`);
  decision.stopJobs();
  decision.handToPerson(reviewMessages.notReviewed(reason, detail, decision.policy));
}

export function concludeRound(decision: Decision): void {
  const { item, policy } = decision;
  const round = openRound(item.ledger);
  if (!round) return;
  const absent = round.seats.filter(({ state }) => state === 'absent');
  const enoughLeft = policy.repo.review.continueWithoutBots && absent.length < round.seats.length;
  if (absent[0] && !enoughLeft) {
    giveUpRound(decision, `${absent[0].reviewer} gave no verdict`, absent[0].summary);
    return;
  }
  if (round.seats.some(({ state }) => state === 'waiting')) return;

  const { blockers, settled } = closeRound(item.ledger, round);

  decision.note(
    `Review round ${round.number} ${round.outcome}${blockers.length ? `: ${blockers.map(({ id }) => id).join(', ')}` : ''}`,
  );
  const body = reviewMessages.summary(round, item.ledger, settled);
  if (round.head && item.pull) {
    decision.write({
      kind: 'review',
      number: item.pull.number,
      head: round.head,
      body,
      lines: reviewMessages.inline(round, item.ledger),
    });
  } else decision.comment(body);

  if (round.adviceOnly) decision.handToPerson();
  else if (round.outcome === 'failed') afterFailure(decision, round.of);
  else if (round.of === 'code') afterPass(decision);
  else if (isOnAutopilot(item, policy) && item.split?.step === 'proposed') createParts(decision);
  else if (isOnAutopilot(item, policy)) decision.startJob('build');
  else decision.handToPerson();
}

function afterFailure(decision: Decision, of: Reviewed): void {
  const { item, policy } = decision;
  const { maxRounds } = policy.repo.review;
  if (!decision.spend(failedRounds(of), maxRounds - 1)) {
    decision.note(`Stopped after ${maxRounds} failed rounds`);
    decision.handToPerson(reviewMessages.tooManyRounds(maxRounds, unsettled(item.ledger, of, 'blocking'), policy));
  } else if (of === 'code' && item.pull?.fork?.canPush === false) decision.handToPerson();
  else if (of === 'code') decision.startJob('revise', messages.notes.reviewFailed);
  // Only a build can split, or think better of it.
  else if (item.split?.step === 'proposed')
    startRole(decision, roleNamed(policy.repo, item.split.role), 'build', messages.notes.reviewFailed);
  else decision.startJob('design', messages.notes.reviewFailed);
}

export function afterPass(decision: Decision): void {
  const { item, policy } = decision;
  const polishes = policy.repo.review.polish && !item.polished && item.pull?.fork?.canPush !== false;
  if (polishes && unsettled(item.ledger, 'code', 'minor').length > 0) {
    item.polished = true;
    decision.startJob('polish');
  } else if (isOnAutopilot(item, policy) && item.assignee === null) decision.awaitMerge();
  else decision.rest();
}

/** A person has had their say, so the rounds are counted from here. */
export function restartRoundCount({ spent }: Item): void {
  delete spent[failedRounds('code')];
  delete spent[failedRounds('design')];
}
