import { hashToken } from '@nightcrew/host';
import type { Lease, TakeoverRecord } from '@nightcrew/protocol';
import { sql } from 'kysely';
import type { Context } from './store.ts';
import type { Row } from './schema.ts';

export type Takeover = Row<'takeovers'>;

/** Written out, so that the planner can use the partial index. */
const HOLDS = sql<boolean>`takeovers.holds and takeovers.ending is null`;
export const IS_HELD = sql<boolean>`exists (select from takeovers where takeovers.item_id = jobs.item_id and ${HOLDS})`;

export function holdOn({ db }: Context, itemId: number): Promise<Takeover | undefined> {
  return db.selectFrom('takeovers').selectAll().where('item_id', '=', itemId).where(HOLDS).executeTakeFirst();
}

export function takeoverWithToken({ db }: Context, token: string): Promise<Takeover | undefined> {
  return db.selectFrom('takeovers').selectAll().where('token_hash', '=', hashToken(token)).executeTakeFirst();
}

/** What each held item waits for, by its id. */
export async function holdReasons({ db }: Context): Promise<Map<number, string>> {
  const holds = await db.selectFrom('takeovers').selectAll().where(HOLDS).execute();
  return new Map(holds.map((hold) => [hold.item_id, reasonOf(hold)]));
}

export async function takeoverRecord(ctx: Context, itemId: number): Promise<TakeoverRecord | null> {
  const hold = await holdOn(ctx, itemId);
  return hold ? { machine: hold.machine, since: hold.started_at.toISOString(), waitingFor: reasonOf(hold) } : null;
}

export async function leasesToRelease(ctx: Context, leases: Lease[]): Promise<number[]> {
  if (leases.length === 0) return [];
  const held = await holdReasons(ctx);
  return leases.filter(({ itemId }) => held.has(itemId)).map(({ id }) => id);
}

function reasonOf({ machine }: Takeover): string {
  return `\`nightcrew handback\` on ${machine}, where it was taken over`;
}
