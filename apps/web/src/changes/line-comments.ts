import type { EditOf, ReviewComment } from '@nightcrew/protocol';
import { useMemo } from 'react';
import { useBoard } from '../backlog/store.ts';
import { lineDraftsName, parseLineDrafts, useDraft } from '../edits/drafts.ts';

export interface LineComments {
  /** With those that have been opened and are still empty. */
  drafts: ReviewComment[];
  save(drafts: ReviewComment[]): void;
  /** How many have a text. */
  count: number;
  /** The edit that posts them and `text` as one review, and then asks for a revision. */
  review(text: string): EditOf<'review'>;
  /** For once that edit is made. They come back if it is refused. */
  clear(): void;
}

/** The unsent comments on the lines of an item's change. `key` is its issue's or its pull request's. */
export function useLineComments(key: string): LineComments {
  const board = useBoard();
  const [stored, store] = useDraft(lineDraftsName(key, board));
  const drafts = useMemo(() => parseLineDrafts(stored), [stored]);
  const comments = drafts.filter(({ body }) => body.trim());
  return {
    drafts,
    save: (next) => store(next.length > 0 ? JSON.stringify(next) : ''),
    count: comments.length,
    review: (body) => ({ kind: 'review', label: board?.catalogue.labelNames.agent ?? '', body, comments }),
    clear: () => store(''),
  };
}
