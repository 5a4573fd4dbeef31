import { inlineCode } from '@nightcrew/forge';
import type { Decision } from '../decision.ts';
import { reviewMessages } from '../review/messages.ts';

/** For one check, and for conflicts, since a person last asked. */
const MOST_TRIES = 2;

export function fixChecks(decision: Decision, checks: string[]): void {
  const stubborn = checks.filter((name) => !decision.spend(`fix-ci ${name}`, MOST_TRIES));
  const names = (stubborn.length > 0 ? stubborn : checks).slice(0, 10).map(inlineCode).join(', ');
  repair(decision, 'fix-ci', `${names} failed`, stubborn.length === 0);
}

export function resolveConflict(decision: Decision): void {
  repair(decision, 'resolve-conflict', 'it conflicts with the base branch', decision.spend('conflict', MOST_TRIES));
}

function repair(decision: Decision, stage: 'fix-ci' | 'resolve-conflict', problem: string, mayTry: boolean): void {
  const { item, policy } = decision;
  decision.note(`The pull request needs repair: ${problem}`);
  if (!mayTry)
    decision.handToPerson(
      reviewMessages.notRepaired(`${problem}, after ${MOST_TRIES} tries to put that right`, policy),
    );
  else if (!policy.repo.repair || item.pull?.fork?.canPush === false)
    decision.handToPerson(reviewMessages.notRepaired(problem, policy));
  else decision.startJob(stage);
}
