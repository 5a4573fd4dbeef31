import { folded, parseQuery, quoted, unquoted } from './parse.ts';
import { finishes, QUALIFIERS, type Scope } from './qualifiers.ts';

export interface Suggestion {
  text: string;
  note: string;
  /** The whole query once it is taken, and where the caret then stands. */
  query: string;
  caret: number;
}

const MOST = 30;

/** Ways to finish the term at the caret. */
export function suggest(query: string, caret: number, scope: Scope): Suggestion[] {
  const term = parseQuery(query).find(({ start, end }) => start < caret && caret <= end);
  if (term && caret !== term.end) return [];
  const before = query.slice(0, term?.lastValueAt ?? caret);
  const after = query.slice(caret);
  const typed = folded(unquoted(query.slice(before.length, caret)));
  const offer = (text: string, note: string, inserted: string): Suggestion => ({
    text,
    note,
    query: before + inserted + (inserted.endsWith(' ') ? after.trimStart() : after),
    caret: before.length + inserted.length,
  });

  if (!term?.qualifier) {
    if (!term && /^\S/.test(after)) return [];
    return [...QUALIFIERS]
      .filter(([name]) => name.startsWith(typed))
      .map(([name, { hint }]) => offer(`${name}:`, hint, `${name}:`));
  }
  const taken = new Set(term.values.map(folded).filter((value) => value !== typed));
  const begins = (value: string): number => Number(folded(value).startsWith(typed));
  return (QUALIFIERS.get(term.qualifier)?.choices(scope) ?? [])
    .filter(({ value }) => !taken.has(folded(value)))
    .filter(finishes(typed))
    .sort((a, b) => begins(b.value) - begins(a.value))
    .slice(0, MOST)
    .map(({ value, note = '' }) => offer(value, note, `${quoted(value)} `));
}
