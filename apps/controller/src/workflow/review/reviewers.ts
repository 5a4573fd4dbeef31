import { type Reviewed, type Stage, sameName } from '@nightcrew/protocol';
import type { Item, Policy } from '../item.ts';

// A model is slow to see its own mistakes, so work is reviewed by another vendor than those who wrote it.

/** The vendors that may not review: those that have worked on the design, or on the code once there is any. */
export function barredVendors(item: Item, { repo }: Policy): string[] {
  return repo.review.sameVendor ? [] : item.authors.vendors;
}

/** The agents that may review. One whose vendor is still unknown is included, and placement checks it later. */
export function eligibleReviewers({ repo, vendorOf }: Policy, barred: string[]): string[] {
  const agents = [...new Set(repo.review.agents)];
  return agents.filter((agent) => !barred.some((vendor) => sameName(vendor, vendorOf(agent) ?? '')));
}

/** The vendors that must not take up this stage's work, because nobody would be left to review it. */
export function vendorsToSpare(item: Item, stage: Stage, policy: Policy): string[] {
  const { agent, review } = policy.repo;
  if (review.sameVendor || review.bots.length > 0) return [];
  const authors = authorsBefore(item, stage);
  const left = eligibleReviewers(policy, authors).map(policy.vendorOf);
  const [only] = left;
  const isOnly = (vendor: string | null): boolean => sameName(vendor ?? '', only ?? '');
  // The configured author may always begin. If that leaves no reviewer, the review says so.
  const begins = authors.length === 0 && agent !== undefined && isOnly(policy.vendorOf(agent));
  return only && left.every(isOnly) && !begins ? [only] : [];
}

export function noteAuthor(item: Item, stage: Stage, vendor: string): void {
  item.authors = { of: workOf(stage), vendors: [...new Set([...authorsBefore(item, stage), vendor])] };
}

function workOf(stage: Stage): Reviewed {
  return stage === 'design' ? 'design' : 'code';
}

function authorsBefore({ authors }: Item, stage: Stage): string[] {
  return authors.of === workOf(stage) ? authors.vendors : [];
}
