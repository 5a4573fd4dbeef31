import { UserError } from '@nightcrew/protocol';
import { type ItemRow, withItem } from '../../store/items.ts';
import type { Store, Tx } from '../../store/store.ts';
import { type Takeover, takeoverWithToken } from '../../store/takeovers.ts';

/** A finished item's take-over only fetches. It expires, since nothing else would end it if its command is killed. */
const READING_MS = 60 * 60_000;

export class TakeoverEnded extends UserError {
  constructor() {
    super('This take-over has ended, so nothing was changed. The files stay in its folder.');
  }
}

export async function liveTakeover(ctx: Store, token: string): Promise<Takeover> {
  const takeover = await takeoverWithToken(ctx, token);
  if (!takeover || takeover.ending) throw new TakeoverEnded();
  if (!takeover.holds && Date.now() - takeover.started_at.getTime() > READING_MS) throw new TakeoverEnded();
  return takeover;
}

/** The fence: runs `work` with the item locked if the take-over has not ended, and otherwise changes nothing. */
export async function withTakeover<T>(
  ctx: Store,
  token: string,
  work: (tx: Tx, item: ItemRow, takeover: Takeover) => Promise<T>,
): Promise<T> {
  const { item_id } = await liveTakeover(ctx, token);
  return withItem(ctx, item_id, async (tx, item) => work(tx, item, await liveTakeover(tx, token)));
}
