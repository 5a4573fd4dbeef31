import { sameName } from '@nightcrew/protocol';
import type { Actor, EventOf } from '../events.ts';
import type { Item, Policy, Wording } from '../item.ts';

/** The configured bot that filed an issue, if the issue carries its marker. */
export function requesterOf({ author, body }: Wording, { repo }: Policy): string | null {
  return (
    repo.requesters.find(({ login, marker }) => sameName(login, author ?? '') && body.includes(marker))?.login ?? null
  );
}

export function isRequesterBot(name: string, { repo }: Pick<Policy, 'repo'>): boolean {
  return repo.requesters.some(({ login }) => sameName(login, name));
}

/** A requester is trusted on its own issues whatever its role, and is a maintainer nowhere. */
export function standingOn(item: Item, actor: Actor, policy: Policy): Actor {
  if (!isRequesterBot(actor.name, policy)) return actor;
  const isItsOwn = sameName(item.requester ?? '', actor.name);
  return { ...actor, standing: isItsOwn || actor.standing !== 'stranger' ? 'trusted' : 'stranger' };
}

/** The item's requester, for as long as the configuration lists it. */
export function currentRequester({ requester }: Item, policy: Pick<Policy, 'repo'>): string | null {
  return requester !== null && isRequesterBot(requester, policy) ? requester : null;
}

/** Its requests are counted apart from jobs, since one that is turned down starts none and still gets an answer. */
function isOpenToRequester({ needsPerson, stoppedWith, assignee, spent }: Item, { jobs }: Policy): boolean {
  const isSpent = Math.max(spent.job ?? 0, spent.answer ?? 0) >= jobs.perRequest;
  return !needsPerson && stoppedWith === null && assignee === null && !isSpent;
}

export function isRequestersTurn(item: Item, policy: Policy): boolean {
  return currentRequester(item, policy) !== null && item.unpublished === null && isOpenToRequester(item, policy);
}

/** Why a bot's request on a requester's item does not count, or null if it does. */
export function whyBotIgnored(item: Item, { asksFor, label }: EventOf<'requested'>, policy: Policy): string | null {
  if (item.requester === null) return null;
  const mayAsk = item.phase === 'human' ? isRequestersTurn(item, policy) : isOpenToRequester(item, policy);
  if (!mayAsk) return "it is a person's turn";
  const leavesStep = asksFor === 'review' || !sameName(label?.role ?? item.role?.name ?? '', item.role?.name ?? '');
  return item.role?.isStep && leavesStep ? 'only a person can skip a step in a chain of roles' : null;
}
