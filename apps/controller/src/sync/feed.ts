import { ForgeError, type Issue, type IssueEvent } from '@nightcrew/forge';
import { messageOf, UserError } from '@nightcrew/protocol';
import { fromNow } from '../db/sql.ts';
import { type Repo, saveRepo } from '../store/repos.ts';
import { pollSourceEarly } from '../store/signals.ts';
import type { Store } from '../store/store.ts';
import { hasDrifted, ingest, refresh } from './ingest.ts';
import { requestKindOf } from './translate.ts';

/** An event that has not appeared this long after its write never will. */
const INTENT_LIFETIME_MS = 60 * 60_000;

/** Takes in the repository's new events: labels, closings and merges, each with who did it. */
export async function pollEvents(ctx: Store, repo: Repo): Promise<void> {
  // The first poll only finds its place in the feed. Labels that are already there are found by listing.
  const before = repo.row.event_cursor;
  const { events, cursor } = await repo.forge.changesSince(before);
  await eachIndependently(ctx, byIssue(events), (group) => ingest(ctx, repo, group.issue, group.events));
  if (cursor === before) return;
  await ctx.db.updateTable('repos').set({ event_cursor: cursor }).where('id', '=', repo.id).execute();
  repo.row.event_cursor = cursor;
  pollSourceEarly(ctx.signals, repo.row.configured_as, 'recent');
}

/** Lists everything open, to catch what the feed does not show: earlier labels, deletions, transfers and renames. */
export async function relist(ctx: Store, repo: Repo): Promise<void> {
  const details = await repo.forge.details();
  if (details?.id !== repo.row.forge_id)
    throw new UserError(`${repo.name} is gone, or the token has lost access to it`);
  repo.row = await saveRepo(ctx.db, repo.row.configured_as, details);

  const open = new Map((await repo.forge.issues.listOpen()).map((issue) => [issue.number, issue]));
  const subjects = await ctx.db.selectFrom('subjects').selectAll().where('repo_id', '=', repo.id).execute();
  const tracked = new Set(subjects.map(({ number }) => number));
  const asksForWork = ({ labels }: Issue): boolean => labels.some((label) => requestKindOf(label, ctx.config.labels));
  const untracked = [...open.values()].filter((issue) => !tracked.has(issue.number) && asksForWork(issue));
  const changed = subjects.filter((subject) => {
    const issue = open.get(subject.number);
    return issue ? hasDrifted(subject, issue) : subject.open;
  });
  await eachIndependently(ctx, untracked, async (issue) =>
    ingest(ctx, repo, issue, await repo.forge.issues.eventsOf(issue.number)),
  );
  await eachIndependently(ctx, changed, ({ number }) => refresh(ctx, repo, number));
  // Any event for an old intent is taken in first, lest it be mistaken for a person's.
  await pollEvents(ctx, repo);
  await ctx.db
    .deleteFrom('label_intents')
    .where('repo_id', '=', repo.id)
    .where('created_at', '<', fromNow(-INTENT_LIFETIME_MS))
    .execute();
}

/** Pull requests come first, so that a merge is known before the closing of the issue that it causes. */
function byIssue(events: IssueEvent[]): { issue: Issue; events: IssueEvent[] }[] {
  const groups = new Map<number, { issue: Issue; events: IssueEvent[] }>();
  for (const event of events) {
    if (!event.issue) continue;
    const earlier = groups.get(event.issue.number)?.events ?? [];
    groups.set(event.issue.number, { issue: event.issue, events: [...earlier, event] });
  }
  const closedPull = ({ issue }: { issue: Issue }): number => Number(issue.isPull && !issue.open);
  return [...groups.values()].sort((a, b) => closedPull(b) - closedPull(a));
}

/** One issue's trouble holds up no other. Trouble that may pass is thrown at the end, so the pass is repeated. */
export async function eachIndependently<T>(
  { log }: Store,
  values: T[],
  work: (value: T) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  for (const value of values) {
    await work(value).catch((error: unknown) => {
      if (error instanceof ForgeError && !error.passing)
        log.warn({ reason: messageOf(error) }, 'could not read an issue');
      else failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}
