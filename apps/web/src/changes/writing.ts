import type { ReviewComment } from '@nightcrew/protocol';
import { createContext, useState } from 'react';
import { useLineComments } from './line-comments.ts';
import { anchorId } from './notes.ts';

/** What a line or a draft can do to the drafts. */
export interface Writing {
  /** Those that have a text, or are open. */
  drafts: ReviewComment[];
  /** The id of the draft that is open. */
  open: string | null;
  /** Stores a draft, and opens it. */
  write(draft: ReviewComment): void;
  close(): void;
  discard(draft: ReviewComment): void;
}

export const WritingContext = createContext<Writing | null>(null);

export function useWriting(item: string): Writing {
  const { drafts, save } = useLineComments(item);
  const [open, setOpen] = useState<string | null>(null);
  const written = drafts.filter(({ body }) => body.trim());
  const without = (draft: ReviewComment): ReviewComment[] =>
    written.filter((other) => anchorId(other) !== anchorId(draft));
  return {
    drafts: drafts.filter((draft) => written.includes(draft) || anchorId(draft) === open),
    open,
    write(draft): void {
      save([...without(draft), draft]);
      setOpen(anchorId(draft));
    },
    close(): void {
      save(written);
      setOpen(null);
    },
    discard: (draft) => save(without(draft)),
  };
}
