import { type RawBuilder, sql } from 'kysely';
import type { Row } from './schema.ts';

export type EditRow = Row<'edits'>;

/** The entry that an edit is about, in lower case. */
export const ENTRY: RawBuilder<string> = sql<string>`lower(coalesce(created, key))`;
