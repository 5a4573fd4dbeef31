import type { Budget } from '@nightcrew/forge';

export interface Scheduled {
  /** The feed that shows new labels, which keeps priority when not everything can be polled on time. */
  urgent?: boolean;
  /** A merge or a repair waits for what it reads. It goes ahead of other polls once it has been due for this long. */
  patienceMs?: number;
  dueAt: number;
  /** It has never run, so what it reads is not known at all. */
  isNew: boolean;
}

/** When the budget is short, events feeds get half of it. Once they are this late, they get more if the rest can wait. */
const LATE_MS = 10_000;
const LATE_FEEDS_PER_REQUEST = 4;

/** The poll to start now, if any is due. `feedsPerRequest` is the feeds polled since the last other poll, over its cost. */
export function nextPoll<T extends Scheduled>(
  polls: T[],
  feedsPerRequest: number,
  now: number,
  mayOvertake = true,
): T | undefined {
  const due = polls.filter((poll) => poll.dueAt <= now).sort((a, b) => a.dueAt - b.dueAt);
  const feed = due.find(({ urgent }) => urgent);
  const deadline = ({ dueAt, patienceMs = Infinity }: T): number => dueAt + patienceMs;
  const [overdue] = due
    .filter((poll) => mayOvertake && deadline(poll) <= now)
    .sort((a, b) => deadline(a) - deadline(b));
  const pressing = overdue ?? due.find(({ urgent, isNew }) => !urgent && isNew);
  const other = pressing ?? due.find(({ urgent }) => !urgent);
  if (!feed || !other) return feed ?? other;
  const feedsShare = now - feed.dueAt > LATE_MS && !pressing ? LATE_FEEDS_PER_REQUEST : 1;
  return feedsPerRequest < feedsShare ? feed : other;
}

/** GitHub's API can lag its webhooks, so a request to poll early is followed by a few more looks. */
const EARLY_LOOKS_MS = [0, 1000, 4000, 15_000];

/** When a poll that last began at `startedAt` is next wanted early. However many requests came, the latest covers them. */
export function earlyLookAt(askedAt: number, startedAt: number): number {
  return EARLY_LOOKS_MS.map((ms) => askedAt + ms).find((at) => at > startedAt) ?? Infinity;
}

export interface Turn extends Scheduled {
  cost: number;
  /** A feed that a webhook has asked for. */
  isAskedFor: boolean;
}

/** So many of those may go ahead of the pause between polls. The next poll in turn then waits for all of them. */
const MOST_OUT_OF_TURN = 2;
/** After so many requests for polls that are waited for, the one that has been due for longest gets a turn. */
const MOST_OVERTAKING = 42;

/** Spaces the polls that draw on one budget. */
export class Timeline {
  #urgentStreak = 0;
  #lastOtherCost = 1;
  #outOfTurn = 0;
  #overtaking = 0;
  #nextStartAt = 0;

  /** The poll to start now, which is counted as started, or else how long to wait. */
  take<T extends Turn>(polls: T[], { pollGapMs, isShort }: Budget, now: number): T | number {
    const early = this.#outOfTurn < MOST_OUT_OF_TURN ? polls.find(({ isAskedFor }) => isAskedFor) : undefined;
    if (!early && now < this.#nextStartAt) return this.#nextStartAt - now;
    const poll =
      early ?? nextPoll(polls, this.#urgentStreak / this.#lastOtherCost, now, this.#overtaking < MOST_OVERTAKING);
    if (!poll) return Math.min(...polls.map(({ dueAt }) => dueAt - now));
    this.#urgentStreak = poll.urgent ? this.#urgentStreak + 1 : 0;
    if (!poll.urgent) {
      this.#lastOtherCost = poll.cost;
      this.#overtaking = poll.patienceMs === undefined ? 0 : this.#overtaking + poll.cost;
    }
    this.#outOfTurn = early ? this.#outOfTurn + 1 : 0;
    // Polls take half their share while other requests wait.
    this.#nextStartAt = Math.max(now, this.#nextStartAt) + poll.cost * pollGapMs * (isShort ? 2 : 1);
    return poll;
  }
}
