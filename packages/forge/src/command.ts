// A comment that opens with `/nightcrew` is a command. Only its opening counts, so a quotation or code is never one.

const WORDS = ['redesign', 'build', 'review', 'stop'] as const;
export type CommandWord = (typeof WORDS)[number];

export interface Command {
  /** What the first word chooses. Null for plain feedback, and `unknown` for what looks like a slip. */
  word: CommandWord | 'unknown' | null;
  /** The first word, as it was typed. */
  typed: string;
  /** Whether there is anything in it for an agent to read. */
  hasText: boolean;
}

/** Markdown reads a line that is indented by four spaces as code. */
const OPENING = /^\uFEFF?(?:[ \t]*\r?\n)* {0,3}(?=\/nightcrew(?:[:,\s]|$))/i;
const PARTS = /^\/nightcrew[:,]?[^\S\r\n]*(?:([a-z-]{1,30})[.,:;!]*(?=\s|$))?(.*)$/is;
/** The first word, past any "please", emphasis, quotation mark or line break. */
const DRESSED = /^\/nightcrew[\p{P}\s`]*(?:please[\p{P}\s`]+)?([a-z][a-z-]{0,29})(?![./-]?[\p{L}\p{N}])(.*)$/isu;
const NOTHING_MORE = /^[\p{P}\s`]*$/u;

export function commandIn(body: string): Command | null {
  const opening = OPENING.exec(body);
  if (!opening) return null;
  const text = body.slice(opening[0].length);
  const [, typed = '', rest = ''] = PARTS.exec(text) ?? [];
  const hasMore = rest.trim() !== '';
  const word = wordOf(typed);
  if (word) return { word, typed, hasText: hasMore };
  // Feedback approves a design, so what was plainly meant as something else must not pass for it.
  const [, first = '', after = ''] = DRESSED.exec(text) ?? [];
  const [meant, isAlone] = [wordOf(first), NOTHING_MORE.test(after)];
  if (meant && (isAlone || meant === 'redesign')) return { word: meant, typed: first, hasText: !isAlone };
  if (isMisspelt(first.toLowerCase())) return { word: 'unknown', typed: first, hasText: !isAlone };
  if (!hasMore && /^[a-z]+$/i.test(typed)) return { word: 'unknown', typed, hasText: false };
  return { word: null, typed, hasText: hasMore || typed !== '' };
}

function wordOf(typed: string): CommandWord | undefined {
  return WORDS.find((known) => known === typed.toLowerCase());
}

/** The short words are one letter from real ones, such as "step" and "preview", so only swapped letters count there. */
function isMisspelt(typed: string): boolean {
  const swaps = [...typed].slice(1).map((next, at) => typed.slice(0, at) + next + typed[at] + typed.slice(at + 2));
  return swaps.some(wordOf) || isNear(typed, 'redesign');
}

/** Whether they differ by one letter that was added, left out, changed or moved. */
function isNear(one: string, other: string): boolean {
  const forms = (word: string): string[] => [word, ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1))];
  return forms(one).some((form) => forms(other).includes(form));
}

/** The same text to look at, but no command. */
export function withoutCommand(body: string): string {
  return body.replace(OPENING, '$&\\');
}
