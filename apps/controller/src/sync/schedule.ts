export interface Scheduled {
  /** The feed that shows new labels, which keeps priority when not everything can be polled on time. */
  urgent: boolean;
  dueAt: number;
  /** It has never run, so what it reads is not known at all. */
  isNew: boolean;
}

/** When the budget is short, label feeds get half of it. Once they are this late, and nothing is unread, they get more. */
const LATE_MS = 10_000;
const LATE_FEEDS_PER_REQUEST = 4;

/** The poll to start now, if any is due. `feedsPerRequest` is the feeds polled since the last other poll, over its cost. */
export function nextPoll<T extends Scheduled>(polls: T[], feedsPerRequest: number, now: number): T | undefined {
  const due = polls.filter((poll) => poll.dueAt <= now).sort((a, b) => a.dueAt - b.dueAt);
  const feed = due.find(({ urgent }) => urgent);
  const unread = due.find(({ urgent, isNew }) => !urgent && isNew);
  const other = unread ?? due.find(({ urgent }) => !urgent);
  if (!feed || !other) return feed ?? other;
  const feedsShare = now - feed.dueAt > LATE_MS && !unread ? LATE_FEEDS_PER_REQUEST : 1;
  return feedsPerRequest < feedsShare ? feed : other;
}

/** GitHub's API can lag its webhooks, so a prompt is followed by a few more looks. */
const LOOKS_AFTER_PROMPT_MS = [0, 1000, 4000, 15_000];

/** When a poll that last began at `startedAt` is next wanted for a prompt. However many came, the latest covers them. */
export function promptedLookAt(promptedAt: number, startedAt: number): number {
  return LOOKS_AFTER_PROMPT_MS.map((ms) => promptedAt + ms).find((at) => at > startedAt) ?? Infinity;
}
