import type { AgentResult } from '@nightcrew/protocol';
import type { Decision } from '../decision.ts';
import { answer } from './ledger.ts';
import { reviewMessages } from './messages.ts';

/** Enters an author's answers in the ledger, and posts each where its finding came from. */
export function postVerdicts(decision: Decision, { verdicts }: AgentResult): void {
  const { ledger, pull } = decision.item;
  const answered = answer(ledger, verdicts ?? []);
  for (const finding of answered) {
    const thread = finding.origin?.thread;
    if (thread && pull)
      decision.write({ kind: 'reply', number: pull.number, thread, body: reviewMessages.verdict(finding) });
  }
  const rest = reviewMessages.verdicts(answered.filter(({ origin }) => !origin?.thread));
  if (rest) decision.comment(rest);
}
