import { onBlockers, unblockIfPossible } from './backlog/dependencies.ts';
import { onDelegated, onPartsCreated, onSplitRefused } from './backlog/splitting.ts';
import { Decision } from './decision.ts';
import type { Effect } from './effects.ts';
import type { ItemEvent } from './events.ts';
import type { Item, Policy } from './item.ts';
import { showLabels } from './labels.ts';
import { leaveAutopilotIfUnlabelled, onAutopilot, onGranted } from './merge/autopilot.ts';
import { explainHalt } from './merge/halts.ts';
import { onDequeued, onMergeTried, onTurn } from './merge/merging.ts';
import { onRerunRefused } from './merge/repairs.ts';
import { takeCommand } from './requests/commands.ts';
import { onObserved } from './requests/lifecycle.ts';
import { onPullOpened, onPushed, onPushRejected, onSigned } from './requests/publishing.ts';
import { standingOn } from './requests/requesters.ts';
import { onRequested, onReviewRequested, onStopped, onWithdrawn, takeUpRepeatedRequest } from './requests/requests.ts';
import { onJobFailed, onJobFinished, onJobStarted, onPosted, onPullEdited, onWarned } from './requests/results.ts';
import { onHandedBack, onMessageMissed, onTakenOver } from './requests/stepping-in.ts';
import { onCheckoutEvent, onCheckoutSent } from './review/checkouts.ts';
import { onHeard } from './review/comments.ts';
import { onInspected } from './review/inspection.ts';

/** What an item becomes after some events, and what must be done about it. Does no I/O. */
export function decide(item: Item, events: ItemEvent[], policy: Policy, now: Date): { item: Item; effects: Effect[] } {
  const decision = new Decision(item, policy, now);
  for (const given of events) {
    const event = given.type === 'commanded' ? takeCommand(decision, given) : given;
    if (!event) continue;
    const [was, earlier] = [decision.item.phase, decision.effects.length];
    react(decision, event);
    takeUpRepeatedRequest(decision);
    leaveAutopilotIfUnlabelled(decision);
    unblockIfPossible(decision);
    explainHalt(decision, event, was, decision.effects.slice(earlier));
  }
  showLabels(decision);
  return { item: decision.item, effects: decision.effects };
}

const REQUESTS = { agent: onRequested, review: onReviewRequested, autopilot: onAutopilot };

type Reactions = {
  [Event in Exclude<ItemEvent, { type: 'commanded' }> as Event['type']]: (decision: Decision, event: Event) => void;
};

const REACTIONS: Reactions = {
  observed: onObserved,
  requested: (decision, request) =>
    REQUESTS[request.asksFor](decision, {
      ...request,
      actor: standingOn(decision.item, request.actor, decision.policy),
    }),
  'checkout-sent': onCheckoutSent,
  withdrawn: onWithdrawn,
  stopped: onStopped,
  'job-started': onJobStarted,
  'job-finished': onJobFinished,
  'job-failed': onJobFailed,
  'message-missed': onMessageMissed,
  'taken-over': onTakenOver,
  'handed-back': onHandedBack,
  posted: onPosted,
  heard: onHeard,
  inspected: onInspected,
  turn: onTurn,
  ranked: ({ item }, { rank }) => Object.assign(item, { rank }),
  blockers: onBlockers,
  'parts-created': onPartsCreated,
  'split-refused': onSplitRefused,
  delegated: onDelegated,
  granted: onGranted,
  dequeued: onDequeued,
  'rerun-refused': onRerunRefused,
  'merge-tried': onMergeTried,
  warned: onWarned,
  'pull-edited': onPullEdited,
  signed: onSigned,
  'made-draft': ({ item }) => Object.assign(item, { madeDraft: true }),
  pushed: onPushed,
  'push-rejected': onPushRejected,
  'pull-opened': onPullOpened,
};

function react(decision: Decision, event: Exclude<ItemEvent, { type: 'commanded' }>): void {
  if (decision.item.checkout) onCheckoutEvent(decision, event);
  else (REACTIONS[event.type] as (decision: Decision, event: ItemEvent) => void)(decision, event);
}
