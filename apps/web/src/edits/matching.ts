import type { Choice } from './choices.ts';

/** Best first. `other` is the choice that is made of the typed text itself. */
const RANKS = ['exact', 'start', 'other', 'word', 'within'] as const;
type Rank = (typeof RANKS)[number];

function rankOf(name: string, typed: string): Rank | null {
  if (name === typed) return 'exact';
  if (name.startsWith(typed)) return 'start';
  if (name.split(/[^\p{L}\p{N}]+/u).some((word) => word.startsWith(typed))) return 'word';
  return name.includes(typed) ? 'within' : null;
}

/** The choices that match typed text. Enter picks the first, so they come best first. */
export function matching(choices: Choice[], text: string, other?: Choice | null): Choice[] {
  const typed = text.toLowerCase();
  if (!typed) return choices.toSorted((a, b) => Number(Boolean(a.refusal)) - Number(Boolean(b.refusal)));
  const ranked = choices.map((choice) => ({ choice, rank: rankOf(choice.name.toLowerCase(), typed) }));
  const exact = ranked.find(({ rank }) => rank === 'exact')?.choice;
  // Enter would pass over it, to one that was not meant.
  if (exact?.refusal) return [exact];
  if (other && !exact) ranked.push({ choice: other, rank: 'other' });
  return RANKS.flatMap((wanted) => ranked.filter(({ rank }) => rank === wanted).map(({ choice }) => choice));
}
