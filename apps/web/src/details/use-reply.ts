import type { Edit } from '@nightcrew/protocol';
import { useEffect } from 'react';
import { useLineComments } from '../changes/line-comments.ts';
import { readDraft, useDraft } from '../edits/drafts.ts';
import { useEdit } from '../edits/use-edit.ts';
import { LONGEST_TEXT } from './composer.tsx';
import { type Situation, takesReply } from './offers.ts';
import type { Side, Subject } from './use-details.ts';

export interface Reply {
  text: string;
  setText(text: string): void;
  /** How many comments on lines are unsent. */
  onLines: number;
  /** Whether anything can be done: there is a connection, and GitHub would take the text. */
  ready: boolean;
  /** Null for a side that is not on the board, and until it is known what the agents have done with it. */
  situationOf(side: Side): Situation | null;
  /** Makes an edit, and empties the box if its text went along. A refusal brings the text back. */
  act(key: string, edit: Edit): void;
}

/** The text in the item's one box, for every button that acts on the item. */
export function useReply({ active, view, details, catalogue }: Subject): Reply {
  const { edit, canEdit } = useEdit();
  const [text, setText] = useDraft(active.key);
  const lines = useLineComments(active.key);
  const review = lines.count > 0 ? lines.review(text) : null;
  const reply = text.trim() ? text : undefined;
  return {
    text,
    setText,
    onLines: lines.count,
    ready: canEdit && text.length <= LONGEST_TEXT,
    situationOf: ({ entry }) =>
      entry && catalogue && (view || !entry.work)
        ? { entry, view, design: details?.design ?? null, catalogue, reply, review }
        : null,
    act(key, change): void {
      edit(key, change);
      if (takesReply(change)) setText('');
      if (change.kind === 'review') lines.clear();
    },
  };
}

/** Brings a draft that was kept under another name into the box, as when a pull request opens while one is typed. */
export function useDraftFrom(name: string, into: string): void {
  const [stray, setStray] = useDraft(name);
  const [, setText] = useDraft(into);
  useEffect(() => {
    if (name === into || !stray || !readDraft(name)) return;
    setText([stray, readDraft(into)].filter(Boolean).join('\n\n'));
    setStray('');
  });
}
