import { messageOf } from '@nightcrew/protocol';
import type { StatusDeps } from '../../runs/queue/status.ts';
import { SharedView } from '../../store/shared-view.ts';
import { perController } from '../../store/store.ts';
import type { SyncDeps } from '../../sync/deps.ts';
import { type ItemView, readItemView } from './item-view.ts';
import { type Overview, readOverview } from './overview.ts';

const EVERY_SIGNAL = ['queue', 'outbox', 'leases', 'item', 'fleet'] as const;

/** What one controller's open browsers are watching. None of it asks GitHub anything. */
class Views {
  readonly overview: SharedView<Overview>;
  readonly #items = new Map<number, SharedView<ItemView>>();

  constructor(private readonly ctx: StatusDeps & SyncDeps) {
    this.overview = new SharedView({
      read: () => readOverview(ctx),
      listen: (changed) => ctx.signals.follow(EVERY_SIGNAL, changed),
      onError: this.#onError,
    });
  }

  async *watchItem(itemId: number, signal?: AbortSignal): AsyncGenerator<ItemView> {
    const view = this.#items.get(itemId) ?? this.#newItemView(itemId);
    this.#items.set(itemId, view);
    try {
      yield* view.watch(signal);
    } finally {
      if (!view.watched) this.#items.delete(itemId);
    }
  }

  #newItemView(itemId: number): SharedView<ItemView> {
    const { ctx } = this;
    return new SharedView({
      read: () => readItemView(ctx, itemId),
      listen: (changed) => ctx.signals.followItem(itemId, changed),
      onError: this.#onError,
    });
  }

  readonly #onError = (error: unknown): void =>
    this.ctx.log.warn({ reason: messageOf(error) }, 'the page could not be brought up to date');
}

export const viewsOf = perController((ctx: StatusDeps & SyncDeps) => new Views(ctx));
