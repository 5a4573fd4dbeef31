import type { ReviewComment } from '@nightcrew/protocol';
import { createContext } from 'react';

/** What a line or a draft can do to the drafts. */
export interface Writing {
  /** The id of the draft that is open. */
  open: string | null;
  /** Stores a draft, and opens it. */
  write(draft: ReviewComment): void;
  close(): void;
  discard(draft: ReviewComment): void;
}

export const WritingContext = createContext<Writing | null>(null);
