import { type Compilable, type Kysely, type RawBuilder, sql } from 'kysely';

// biome-ignore lint/suspicious/noExplicitAny: this layer opens and migrates a database whatever its tables, which the store describes.
export type UntypedDb = Kysely<any>;

/** The one way to bind JSON that both engines store as JSON, not as a string. */
export function json<T>(value: T): RawBuilder<T> {
  return sql<T>`${JSON.stringify(value)}::text::jsonb`;
}

/** Makes several writes in one statement. None sees another's changes, and no two may change the same row. */
export async function writeTogether(db: UntypedDb, writes: (Compilable | false | undefined)[]): Promise<void> {
  const parts = writes.filter(Boolean).map((write, index) => sql`${sql.raw(`w${index}`)} as (${write})`);
  if (parts.length > 0) await sql`with ${sql.join(parts)} select`.execute(db);
}

export const NOW: RawBuilder<Date> = sql<Date>`now()`;

/** By the database's clock, which alone judges leases and delays. */
export function fromNow(ms: number): RawBuilder<Date> {
  return sql<Date>`now() + ${`${Math.round(ms)} milliseconds`}::text::interval`;
}

/** Like `in`, but one statement serves any list, the empty one too. */
export function anyOf<T extends string | number>(values: readonly T[]): RawBuilder<T> {
  // Sent as an array's text, since the server's driver is set up without array types.
  const elements = values.map((value) => `"${String(value).replace(/["\\]/g, '\\$&')}"`);
  return sql<T>`any(${`{${elements.join()}}`})`;
}
