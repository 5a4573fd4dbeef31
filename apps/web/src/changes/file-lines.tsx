import type { DiffFile, Hunk as FileHunk, LinePlace } from '@nightcrew/protocol';
import { Fragment, type KeyboardEvent, type ReactNode, useCallback, useMemo, useState } from 'react';
import {
  type ChangeData,
  Decoration,
  Diff,
  getChangeKey,
  Hunk,
  type RenderGutter,
  type RenderToken,
  type ViewType,
} from 'react-diff-view';
import { count } from '../ui/format.ts';
import { highlight } from './highlight.ts';
import { linesOf, numberOn } from './lines.ts';
import { NoteCard, NotesApart } from './note-card.tsx';
import type { PlacedNote } from './notes.ts';
import { visible } from './visible.tsx';

/** Opens a comment on a line. */
export type CommentOn = (file: DiffFile, place: Omit<LinePlace, 'path'>, code: string) => void;

interface FileLinesProps {
  file: DiffFile;
  hunks: FileHunk[];
  layout: ViewType;
  notes: PlacedNote[];
  /** Null when the change takes no comments. */
  commentOn: CommentOn | null;
}

const KINDS = { insert: 'added line', delete: 'removed line', normal: 'line' };

const renderToken: RenderToken = (token, _renderDefault, at) => {
  if (token.type === 'text') return <Fragment key={at}>{visible(token.value)}</Fragment>;
  // Prefixed, since a language's names for its tokens are also those of the page's own classes.
  const kinds: string[] = token.type === 'edit' ? ['edit'] : (token.properties?.className ?? []);
  return (
    <span key={at} className={kinds.map((kind) => `code-${kind}`).join(' ')}>
      {token.value
        ? visible(token.value)
        : token.children?.map((child, nth) => renderToken(child, _renderDefault, nth))}
    </span>
  );
};

export function FileLines({ file, hunks, layout, notes, commentOn }: FileLinesProps): ReactNode {
  const [uncut, setUncut] = useState(false);
  const lines = useMemo(() => linesOf(hunks, uncut), [hunks, uncut]);
  const tokens = useMemo(() => highlight(lines.hunks, file.path), [lines, file.path]);
  const changes = useMemo(() => lines.hunks.flatMap((hunk) => hunk.changes), [lines]);
  const viewType = file.old && file.new ? layout : 'unified';

  const renderGutter = useCallback<RenderGutter>(
    ({ change, side: column }) => {
      // Unified, one column of numbers serves both sides, which leaves a phone more room.
      if (viewType === 'unified' && column === 'old') return null;
      const side = change.type === 'delete' ? 'old' : 'new';
      const line = numberOn(change, side) ?? 0;
      if (viewType === 'split' && column !== side) return <span>{numberOn(change, column)}</span>;
      if (!commentOn) return <span>{line}</span>;
      return (
        <button
          type="button"
          tabIndex={change === changes[0] ? 0 : -1}
          aria-label={`Comment on ${KINDS[change.type]} ${line}`}
          onKeyDown={moveByArrow}
          onClick={() => commentOn(file, { side, line }, change.content)}
        >
          {line}
        </button>
      );
    },
    [viewType, commentOn, file, changes],
  );

  const lineOf = ({ place }: PlacedNote): ChangeData | undefined =>
    place ? changes.find((change) => numberOn(change, place.side) === place.line) : undefined;
  const widgets: Record<string, ReactNode[]> = {};
  const addUnder = (change: ChangeData, node: ReactNode): void => {
    widgets[getChangeKey(change)] = [...(widgets[getChangeKey(change)] ?? []), node];
  };
  for (const change of lines.unended)
    addUnder(
      change,
      <p key="unended" className="file-remark">
        No newline at the end of the file
      </p>,
    );
  const apart: PlacedNote[] = [];
  for (const note of notes) {
    const change = lineOf(note);
    if (change) addUnder(change, <NoteCard key={note.id} note={note} />);
    else apart.push(note);
  }

  return (
    <>
      <NotesApart notes={apart} />
      {lines.crlf && <p className="file-remark">Lines end in CRLF.</p>}
      {lines.long > 0 && !uncut && (
        <p className="file-remark">
          <button type="button" onClick={() => setUncut(true)}>
            Show {count(lines.long, 'long line')} in full
          </button>
        </p>
      )}
      <Diff
        diffType="modify"
        optimizeSelection
        {...{ viewType, tokens, widgets, renderGutter, renderToken }}
        hunks={lines.hunks}
      >
        {(all) =>
          all.flatMap((hunk) => [
            ...(hunk.newStart > 1
              ? [
                  <Decoration key={`before ${hunk.content}`}>
                    <span>{visible(hunk.content)}</span>
                  </Decoration>,
                ]
              : []),
            <Hunk key={hunk.content} hunk={hunk} />,
          ])
        }
      </Diff>
    </>
  );
}

/** A file is one stop for Tab, however many lines it has. */
function moveByArrow(event: KeyboardEvent<HTMLButtonElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const numbers = [
    ...(event.currentTarget.closest('table')?.querySelectorAll<HTMLElement>('.diff-gutter > button') ?? []),
  ];
  numbers[numbers.indexOf(event.currentTarget) + step]?.focus();
}
