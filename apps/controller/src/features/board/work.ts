import { type EntryWork, formatItem, roundCount } from '@nightcrew/protocol';
import { readStatus, type StatusDeps } from '../../runs/queue/status.ts';
import { readCards } from '../../store/cards.ts';
import { itemName } from '../../store/items.ts';
import { whatIsAwaited } from '../../workflow/placement.ts';
import { closedSince } from './sources.ts';

/** What the agents have to do with an entry. */
export interface AgentWork {
  work: EntryWork;
  /** For a pull request, the key of the issue that it was built for. */
  builtFor: string | null;
}

interface ItemSummary extends Pick<EntryWork, 'review' | 'need' | 'retry'> {
  updatedAt: number;
  issue: number | undefined;
  pull: number | undefined;
}

/** Reads the agents' side of the board. An item's state is large, so it is read again only when it has changed. */
export class WorkReader {
  readonly #summaries = new Map<number, ItemSummary>();

  constructor(private readonly ctx: StatusDeps) {}

  /** By entry key. */
  async read(): Promise<Map<string, AgentWork>> {
    const { ctx } = this;
    const items = await ctx.db
      .selectFrom('items')
      .select(['id', 'repo_id', 'number', 'updated_at'])
      .where(({ or, eb }) =>
        or([eb('updated_at', '>=', new Date(closedSince(ctx.config))), eb('phase', 'not in', ['done', 'closed'])]),
      )
      .where('phase', '!=', 'idle')
      .execute();
    const shown = new Set(items.map(({ id }) => id));
    for (const id of this.#summaries.keys()) if (!shown.has(id)) this.#summaries.delete(id);
    const changed = items.filter(({ id, updated_at }) => this.#summaries.get(id)?.updatedAt !== updated_at.getTime());
    if (changed.length > 0) await this.#reread(changed.map(({ id }) => id));

    const { jobs, gates } = await readStatus(ctx, whatIsAwaited);
    const running = new Map<string, EntryWork['running']>();
    for (const { item, state, stage, agent, worker } of jobs) {
      if (state === 'running')
        running.set(item, [...(running.get(item) ?? []), { stage, agent: agent ?? '', machine: worker ?? '' }]);
    }
    const waits = new Map([...gates, ...jobs].map(({ item, waitingFor }) => [item, waitingFor]));

    const found = new Map<string, AgentWork>();
    for (const row of items) {
      const summary = this.#summaries.get(row.id);
      if (!summary) continue;
      const { issue, pull, review, need, retry } = summary;
      const item = itemName(ctx, row);
      const work = { item, running: running.get(item) ?? [], waitingFor: waits.get(item) ?? null, review, need, retry };
      const keyOf = (number: number): string => formatItem(ctx.repos.get(row.repo_id).name, number);
      if (issue) found.set(keyOf(issue), { work, builtFor: null });
      if (pull) found.set(keyOf(pull), { work, builtFor: issue ? keyOf(issue) : null });
    }
    return found;
  }

  async #reread(ids: number[]): Promise<void> {
    for (const { row, card } of (await readCards(this.ctx, ids, 0)).found) {
      const { id, state, updated_at } = row;
      const round = state.ledger.rounds.at(-1);
      this.#summaries.set(id, {
        updatedAt: updated_at.getTime(),
        issue: state.issue?.number,
        pull: state.pull?.number,
        review: round ? { round: roundCount(state.ledger, round), outcome: round.outcome } : null,
        need: card.need?.kind ?? null,
        retry: card.need?.retry ?? undefined,
      });
    }
  }
}
