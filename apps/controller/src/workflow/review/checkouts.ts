import type { ReviewVerdict } from '@nightcrew/protocol';
import type { Decision } from '../decision.ts';
import type { EventOf, ItemEvent } from '../events.ts';

// The whole life of an item that is a review of a checkout: one job, a verdict, and never a write to GitHub.

export function onCheckoutSent(decision: Decision, { actor, digest, request }: EventOf<'checkout-sent'>): void {
  const { id: requestId, title, agent, prompt } = request;
  // Somebody is waiting at a terminal, so it goes first.
  Object.assign(decision.item, { title, phase: 'queued', rank: 0, checkout: { requestId, digest, verdict: null } });
  decision.note('Asked for a review', actor, { kind: 'asked-for-review' });
  decision.enqueue('checkout-review', 'review', { note: prompt, agent });
}

export function onCheckoutEvent(decision: Decision, event: ItemEvent): void {
  if (decision.item.checkout?.verdict) return;
  if (event.type === 'job-started') {
    decision.note(`review started on ${event.worker} with ${event.agent}`);
    decision.item.phase = 'working';
  } else if (event.type === 'job-finished') {
    const { outcome, body, findings } = event.result;
    if (outcome === 'reviewed' && findings) conclude(decision, { state: 'reviewed', summary: body, findings });
    else conclude(decision, { state: 'not-reviewed', reason: `${event.agent} could not review it: ${body}` });
  } else if (event.type === 'job-failed') {
    conclude(decision, { state: 'not-reviewed', reason: event.failure.message, cause: event.failure.kind });
  } else if (event.type === 'stopped') {
    decision.stopJobs();
    conclude(decision, { state: 'not-reviewed', reason: `It was cancelled by ${event.actor}.`, cause: 'cancelled' });
  }
}

function conclude(decision: Decision, verdict: ReviewVerdict): void {
  const { item } = decision;
  decision.note(verdict.state === 'reviewed' ? 'Reviewed' : `Not reviewed: ${verdict.reason}`);
  Object.assign(item, { phase: 'closed', checkout: { ...item.checkout, verdict } });
}
