import type { Chunk } from '../api/types.ts';

/** What a transcript keeps while it follows the tail. Earlier text can be asked for again. */
const KEPT_CHARACTERS = 300_000;
const BLOCK_LINES = 100;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colours begin with one.
const TERMINAL_CODES = /\u001b\[[\d;?]*[a-z]/gi;

/** Adds newer chunks. After a gap, it keeps only those, so that what is shown is always one unbroken stretch. */
export function appended(shown: Chunk[], newer: Chunk[]): Chunk[] {
  const first = newer[0]?.sequence;
  if (first === undefined) return shown;
  const before = shown.filter(({ sequence }) => sequence < first);
  return before.at(-1)?.sequence === first - 1 ? [...before, ...newer] : newer;
}

/** Drops the oldest chunks, half at a time, so that most updates leave the earlier blocks as they were. */
export function trimmed(chunks: Chunk[]): Chunk[] {
  let size = chunks.reduce((sum, { text }) => sum + text.length, 0);
  if (size <= 2 * KEPT_CHARACTERS) return chunks;
  return chunks.filter(({ text }) => {
    size -= text.length;
    return size < KEPT_CHARACTERS;
  });
}

/** Whole lines, in blocks, so that new output makes the browser lay out only the last one again. */
export function blocksOf(chunks: Chunk[]): string[] {
  const text = chunks.map((chunk) => chunk.text).join('');
  return text.replace(TERMINAL_CODES, '').match(new RegExp(`(?:[^\\n]*\\n|[^\\n]+$){1,${BLOCK_LINES}}`, 'g')) ?? [];
}
