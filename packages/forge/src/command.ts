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

export function commandIn(body: string): Command | null {
  const opening = OPENING.exec(body);
  if (!opening) return null;
  const [, typed = '', rest = ''] = PARTS.exec(body.slice(opening[0].length)) ?? [];
  const hasMore = rest.trim() !== '';
  const word = WORDS.find((known) => known === typed.toLowerCase());
  if (word) return { word, typed, hasText: hasMore };
  // Taken for feedback, a mistyped `redesign` would build the very design that it objects to.
  const isSlip = (!hasMore && /^[a-z]+$/i.test(typed)) || isNear(typed.toLowerCase(), 'redesign');
  return { word: isSlip ? 'unknown' : null, typed, hasText: hasMore || (typed !== '' && !isSlip) };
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
