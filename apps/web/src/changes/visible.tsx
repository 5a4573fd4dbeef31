import type { ReactNode } from 'react';
import { withMarks } from './lines.ts';

/** A path or a piece of code, with nothing in it unseen. */
export function visible(text: string): ReactNode[] {
  return withMarks(text).map((piece, at) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the pieces never move.
    at % 2 ? <mark key={at}>{piece}</mark> : piece,
  );
}
