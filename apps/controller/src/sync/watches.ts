import { anyOf } from '../db/sql.ts';
import { type ItemRow, policyFor } from '../store/items.ts';
import type { Store } from '../store/store.ts';
import { awaitedBy, summaryOf } from '../workflow/merge/awaited.ts';
import { watchFor } from '../workflow/review/inspection.ts';
import { watchBlockers } from './blockers.ts';
import { watchItem } from './inspect.ts';
import type { PollSpec } from './poller.ts';

type Watched = Pick<ItemRow, 'id' | 'repo_id' | 'state'>;
/** A poll that ends at a time, by the forge's clock, though its item does not change. */
type Watch = PollSpec & { isOver?(): boolean };

/** In polls of the events feed. */
const PACE = { closely: 2, blocked: 3, loosely: 10, checks: 15 };
const REQUESTS_A_LOOK = 6;
const REQUESTS_FOR_CHECKS = 2;

/** Keeps the list of items to poll one by one. Call the result for the current list. */
export function trackWatches(ctx: Store): () => Promise<PollSpec[]> {
  const watches = new Map<number, Watch[]>();
  const current = (): PollSpec[] => [...watches.values()].flat().filter(({ isOver }) => !isOver?.());
  let changed: Set<number> | null = null;
  let config = ctx.config;
  ctx.signals.on('state', (itemId) => changed?.add(itemId));

  return async () => {
    const ids = changed && config === ctx.config ? [...changed] : null;
    if (ids?.length === 0) return current();
    [changed, config] = [new Set(), ctx.config];
    const rows = await readWatched(ctx, ids).catch((error: unknown) => {
      changed = null;
      throw error;
    });
    for (const row of rows) {
      const polls = pollsFor(ctx, row, ids !== null);
      if (polls.length > 0) watches.set(row.id, polls);
      else watches.delete(row.id);
    }
    return current();
  };
}

function readWatched({ db }: Store, ids: number[] | null): Promise<Watched[]> {
  const items = db.selectFrom('items').select(['id', 'repo_id', 'state']).where('repo_id', 'is not', null);
  if (ids) return items.where('id', '=', anyOf(ids)).execute();
  return items.where('phase', 'in', ['blocked', 'reviewing', 'merging', 'human']).execute();
}

/** A poll with a new key starts over. What has only just changed has also just been looked at, and can wait its turn. */
function pollsFor(ctx: Store, { id, repo_id, state }: Watched, justChanged: boolean): Watch[] {
  const repo = ctx.repos.of({ repo_id });
  const { pollSeconds, relistSeconds } = ctx.config.github;
  const poll = (name: string, everyMs: number, cost: number, run: PollSpec['run'], atOnce = false): PollSpec => {
    return { key: `item ${id} ${name}`, repo, everyMs, firstInMs: justChanged && !atOnce ? everyMs : 0, cost, run };
  };
  if (!repo.watched) return [];
  if (state.phase === 'blocked') {
    const cost = state.split?.step === 'waiting' ? Math.max(1, state.split.numbers.length) : 1;
    return [
      poll('blockers', pollSeconds * 1000 * PACE.blocked, cost, () => watchBlockers(ctx, id, false)),
      poll('cycles', relistSeconds * 1000, REQUESTS_A_LOOK, () => watchBlockers(ctx, id, true)),
    ];
  }
  const policy = policyFor(ctx, repo);
  const [pace, awaited, { head }] = [watchFor(state, policy), awaitedBy(state, policy), state];
  if (!pace) return [];
  const look = (): Promise<void> => watchItem(ctx, id);
  const name = `${state.phase} ${pace} ${head?.sha}`;
  const whole = poll(name, pollSeconds * 1000 * PACE[pace], REQUESTS_A_LOOK, look, pace === 'closely');
  if (awaited?.what !== 'checks' || !head) return [{ ...whole, awaited: awaited !== null }];
  // Reading the checks alone lets three times as many pull requests be waited for.
  const checks = poll(`checks ${head.sha}`, pollSeconds * 1000 * PACE.checks, REQUESTS_FOR_CHECKS, async () => {
    if (summaryOf(await repo.forge.checks.on(head.sha)) !== head.checks) await look();
  });
  return [whole, { ...checks, awaited: true, isOver: () => repo.now() > awaited.until }];
}
