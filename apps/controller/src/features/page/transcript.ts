import { Bell, sleep } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import { sql } from 'kysely';
import { logText } from '../../db/log-text.ts';
import type { Store } from '../../store/store.ts';

/** A run's chunks are numbered from 0, with no gaps. */
export interface Chunk {
  sequence: number;
  text: string;
}

const MOST_CHUNKS = 2000;
const REST_MS = 250;
const RECHECK_MS = 30_000;

/** The end of what lies between two chunks of a run's log: as much as fits in one full chunk. */
export async function readTail(
  { db }: Store,
  itemId: number,
  run: number,
  { after = -1, before = 2 ** 31 - 1 }: { after?: number; before?: number },
): Promise<Chunk[]> {
  const text = logText('cut');
  const newest = db
    .selectFrom('log_chunks')
    .select(['sequence', text.as('text')])
    .select(sql<number>`sum(octet_length(${text})) over (order by sequence desc) - octet_length(${text})`.as('later'))
    .where('item_id', '=', itemId)
    .where('lease_id', '=', run)
    .where('sequence', '>', after)
    .where('sequence', '<', before)
    .orderBy('sequence', 'desc')
    .limit(MOST_CHUNKS);
  return db
    .selectFrom(newest.as('newest'))
    .select(['sequence', 'text'])
    .where('later', '<', LIMITS.logChunkBytes)
    .orderBy('sequence')
    .execute();
}

/** Yields the tail, then what is new. It skips ahead of a flood, which the reader sees as a gap in the numbers. */
export async function* followTranscript(
  ctx: Store,
  itemId: number,
  run: number,
  signal?: AbortSignal,
): AsyncGenerator<Chunk[]> {
  const bell = new Bell();
  const unfollow = ctx.signals.followItem(itemId, bell.ring);
  try {
    for (let after: number | undefined; !signal?.aborted; await bell.wait(RECHECK_MS, signal)) {
      const chunks = await readTail(ctx, itemId, run, { after });
      if (chunks.length > 0 || after === undefined) yield chunks;
      after = chunks.at(-1)?.sequence ?? after ?? -1;
      await sleep(REST_MS, signal);
    }
  } finally {
    unfollow();
  }
}
