import { LOG_MARKS } from '@nightcrew/protocol';
import { type RawBuilder, sql } from 'kysely';

/** A log chunk's text for one who reads long output `cut` or `whole`. A chunk of the other form is empty. */
export function logText(form: keyof typeof LOG_MARKS): RawBuilder<string> {
  const other = LOG_MARKS[form === 'cut' ? 'whole' : 'cut'];
  return sql<string>`case when left(text, 1) = ${other} then '' else ltrim(text, ${LOG_MARKS[form]}) end`;
}
