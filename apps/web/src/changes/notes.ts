import type { Change, LedgerFinding, LineAnchor, LinePlace, ReviewComment } from '@nightcrew/protocol';
import type { Details, ItemView } from '../api/types.ts';

export type Anchor = LineAnchor & { removed?: boolean };
type Comment = Details['discussion'][number];

/** Something that is said of a file. It has no anchor unless it is about one line. */
export type Note = { id: string; path: string; anchor: Anchor | null } & (
  | { kind: 'finding'; finding: LedgerFinding }
  | { kind: 'thread'; comments: Comment[] }
  | { kind: 'draft'; draft: ReviewComment }
);

/** `place` is null when its line is not in the diff's version of the file. */
export type PlacedNote = Note & { place: LinePlace | null };

export function anchorId({ revision, path, line, removed }: Anchor): string {
  return `${revision} ${removed ? -line : line} ${path}`;
}

/** Reviewers' findings are also posted on GitHub, and people's comments also enter the ledger. Each is shown once. */
export function notesOf(
  ledger: ItemView['ledger'] | undefined,
  discussion: Comment[],
  drafts: ReviewComment[],
): Note[] {
  const findings = (ledger?.findings ?? []).flatMap((finding): Note[] => {
    const { id, of, path, line, rounds, origin } = finding;
    if (of !== 'code' || !path || discussion.some((comment) => comment.id === origin?.key && !comment.ours)) return [];
    const revision = ledger?.rounds.find(({ number }) => number === rounds.at(-1))?.head;
    return [{ kind: 'finding', id, path, anchor: revision && line ? { revision, path, line } : null, finding }];
  });
  const threads = [...new Set(discussion.map(({ written }) => written?.thread))].flatMap((id): Note[] => {
    const comments = discussion.filter(({ written }) => written?.thread === id);
    const { written, commit: revision } = comments[0] ?? {};
    if (!id || !written || comments.every(({ ours }) => ours)) return [];
    const { path, line, removed } = written;
    return [
      { kind: 'thread', id, path, anchor: revision && line ? { revision, path, line, removed } : null, comments },
    ];
  });
  const unsent = drafts.map((draft): Note => {
    const { revision, path, line } = draft;
    return { kind: 'draft', id: anchorId(draft), path, anchor: { revision, path, line }, draft };
  });
  return [...findings, ...threads, ...unsent];
}

/** The place of a line of the very commits that are compared. For any other, the controller must be asked. */
export function placeAtOnce({ from, to, files }: Change, anchor: Anchor): LinePlace | undefined {
  const side = anchor.removed ? null : anchor.revision === to ? 'new' : anchor.revision === from ? 'old' : null;
  const file = side && files.find((file) => file[side]?.path === anchor.path);
  return side && file ? { path: file.path, side, line: anchor.line } : undefined;
}
