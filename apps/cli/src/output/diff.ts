import { withoutInvisible } from '@nightcrew/forge';
import type { Change } from '@nightcrew/protocol';
import { count, oneLine, paint } from './text.ts';

const STYLES = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' } as const;

/** A heading, which `git apply` passes over, and the patch. */
export function renderDiff(change: Change & { patch: string }, isTerminal: boolean): string {
  const { published, unpublished, showing, head, baseBranch, commits, files, omitted, notes, patch } = change;
  const lines = patch.split('\n');
  const shown = lines.map((line) => marked(line, isTerminal));
  const warnings = [
    unpublished &&
      (showing === 'unpublished'
        ? `Not published. ${unpublished.why}`
        : 'There is newer work than this, not published.'),
    ...notes,
    shown.some((line, at) => line !== lines[at]) && 'Characters that do not show are marked, as [hidden] or [CR].',
    patch.includes('\uFFFD') && 'Bytes that are not UTF-8 are printed as \uFFFD, so the patch may not be exact.',
  ];
  const what = showing === 'published' ? `Pull request #${published?.pull}` : 'Work';
  const extent = `${count(files.length + omitted, 'file')} changed${change.scope === 'since' ? ' since then' : ''}`;
  return [
    ...warnings.flatMap((warning) => (warning ? [paint('yellow', oneLine(warning))] : [])),
    `${what} at ${head}, against ${oneLine(baseBranch)}: ${extent}`,
    ...commits.map(({ id, subject }) => `  ${paint('dim', id)} ${oneLine(withoutInvisible(subject))}`),
    '',
    ...shown.map((line) => {
      const style = STYLES[line[0] as keyof typeof STYLES];
      return style ? paint(style, line) : line;
    }),
  ].join('\n');
}

/** A pipe gets a CRLF and a byte-order mark as they are, so that the patch applies. */
function marked(line: string, isTerminal: boolean): string {
  const mark = (text: string): string => withoutInvisible(text).replaceAll('\r', '[CR]');
  if (isTerminal) return mark(line);
  const start = /^[-+ ]\uFEFF/.exec(line)?.[0] ?? '';
  const end = line.endsWith('\r') ? '\r' : '';
  return start + mark(line.slice(start.length, line.length - end.length)) + end;
}
