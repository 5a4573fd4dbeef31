import type { Change } from '@nightcrew/protocol';
import { type ReactNode, useCallback, useRef } from 'react';
import type { ViewType } from 'react-diff-view';
import { Section } from '../ui/parts.tsx';
import { FileCard } from './file-card.tsx';
import { whyFolded } from './file-facts.ts';
import type { CommentOn } from './file-lines.tsx';
import { NotesApart } from './note-card.tsx';
import { notesOf, type PlacedNote } from './notes.ts';
import type { Reading } from './use-change.ts';
import { usePlaces } from './use-places.ts';
import { useWriting, WritingContext } from './writing.ts';

/** A change this small is drawn at once, so that the browser's search finds all of it. */
const EAGER = { files: 20, lines: 1000 };
/** The controller's limit. */
const LONGEST_QUOTE = 200;
const NONE: PlacedNote[] = [];

interface FilesProps extends Pick<Reading, 'ledger' | 'discussion'> {
  item: string;
  change: Change;
  layout: ViewType;
}

/** Every file of a diff, with what has been said of its lines. */
export function Files({ item, change, layout, ledger, discussion = [] }: FilesProps): ReactNode {
  const writing = useWriting(item);
  const notes = usePlaces(item, change, notesOf(ledger, discussion, writing.drafts));

  // It keeps its identity, so that a keystroke in a draft redraws no other file.
  const latest = useRef({ change, notes, writing });
  latest.current = { change, notes, writing };
  const commentOn = useCallback<CommentOn>((file, { side, line }, text) => {
    const { change, notes, writing } = latest.current;
    const there = notes.findLast(
      ({ place }) => place?.path === file.path && place.side === side && place.line === line,
    );
    if (there?.kind === 'draft') return writing.write(there.draft);
    const revision = side === 'new' ? change.to : change.from;
    const code = change.showing === 'published' ? text.trim().slice(0, LONGEST_QUOTE) : null;
    writing.write({ revision, path: file[side]?.path ?? file.path, line, code, body: '' });
  }, []);

  const { files, showing, published } = change;
  const paths = new Set(files.map(({ path }) => path));
  const byPath = new Map<string, PlacedNote[]>();
  const strays: PlacedNote[] = [];
  for (const note of notes) {
    const path = note.place?.path ?? note.path;
    if (paths.has(path)) byPath.set(path, [...(byPath.get(path) ?? []), note]);
    // The ledger and the discussion have the others, but a draft shows nowhere else.
    else if (note.kind === 'draft') strays.push(note);
  }
  const lines = files.reduce((sum, file) => sum + (whyFolded(file) ? 0 : file.added + file.removed), 0);
  const isSmall = files.length <= EAGER.files && lines <= EAGER.lines;
  return (
    <WritingContext value={writing}>
      <NotesApart notes={strays} />
      {files.map((file, at) => (
        <FileCard
          key={`${file.path} ${file.old?.id} ${file.new?.id}`}
          {...{ item, file, layout }}
          eager={isSmall || at === 0}
          notes={byPath.get(file.path) ?? NONE}
          commentOn={showing === 'unpublished' || published?.open ? commentOn : null}
        />
      ))}
    </WritingContext>
  );
}

/** Drafts whose change has been thrown away. They would still be sent, so they must stay in reach. */
export function LeftDrafts({ item }: { item: string }): ReactNode {
  const writing = useWriting(item);
  if (writing.drafts.length === 0) return null;
  return (
    <Section title="Changes" note="The change that you commented on is gone">
      <WritingContext value={writing}>
        <NotesApart notes={notesOf(undefined, [], writing.drafts).map((note) => ({ ...note, place: null }))} />
      </WritingContext>
    </Section>
  );
}
