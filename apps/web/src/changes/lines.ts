import { withoutInvisible } from '@nightcrew/forge/invisible';
import type { Hunk, LinePlace } from '@nightcrew/protocol';
import type { ChangeData, HunkData } from 'react-diff-view';

export const LONGEST_LINE = 1000;

export interface Lines {
  hunks: HunkData[];
  /** Every line ends in CRLF, so none is marked. */
  crlf: boolean;
  /** How many are longer than `LONGEST_LINE`. */
  long: number;
  /** The last lines that have no line ending. */
  unended: ChangeData[];
}

/** Numbers the lines for the diff component. Unless `uncut`, a long one is cut, and says so. */
export function linesOf(hunks: Hunk[], uncut = false): Lines {
  const ended = hunks.flatMap(({ lines }) =>
    lines.filter((line, at) => line[0] !== '\\' && lines[at + 1]?.[0] !== '\\'),
  );
  const crlf = ended.length > 0 && ended.every((line) => line.endsWith('\r'));
  const unended: ChangeData[] = [];
  let long = 0;
  const numbered = hunks.map(({ oldStart, newStart, heading, lines }): HunkData => {
    const changes: ChangeData[] = [];
    let [before, after] = [oldStart, newStart];
    for (const line of lines) {
      const text = crlf ? line.slice(1).replace(/\r$/, '') : line.slice(1);
      const over = text.length - LONGEST_LINE;
      if (over > 0) long++;
      const cut = `… [${over.toLocaleString('en')} more characters]`;
      const content = over > 0 && !uncut ? text.slice(0, LONGEST_LINE) + cut : text;
      if (line[0] === '\\') unended.push(...changes.slice(-1));
      else if (line[0] === '+') changes.push({ type: 'insert', isInsert: true, lineNumber: after++, content });
      else if (line[0] === '-') changes.push({ type: 'delete', isDelete: true, lineNumber: before++, content });
      else changes.push({ type: 'normal', isNormal: true, oldLineNumber: before++, newLineNumber: after++, content });
    }
    return { content: heading, oldStart, newStart, oldLines: before - oldStart, newLines: after - newStart, changes };
  });
  return { hunks: numbered, crlf, long, unended };
}

export function numberOn(change: ChangeData, side: LinePlace['side']): number | null {
  if (change.type === 'normal') return side === 'old' ? change.oldLineNumber : change.newLineNumber;
  return (change.type === 'delete') === (side === 'old') ? change.lineNumber : null;
}

/** Splits a text so that every second piece is a mark, in place of what would not show or would reorder the rest. */
export function withMarks(text: string): string[] {
  const shown = withoutInvisible(text);
  const marks = shown === text ? /([\r\n])/ : /([\r\n]|\[hidden(?: U\+\w{4})?\])/;
  return shown.split(marks).map((piece) => (piece === '\r' ? '[CR]' : piece === '\n' ? '[LF]' : piece));
}
