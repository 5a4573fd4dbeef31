import { type Comment, splitPageMarker, withPageMarker } from '@nightcrew/forge';
import { isOurAccount } from '../../../store/repos.ts';
import type { Attempt } from './store.ts';

type Posting = Omit<Attempt<'comment'>, 'edit'>;

/** Recognises what an earlier try at this edit wrote. */
export function wasPostedBy(attempt: Posting): (text: Pick<Comment, 'author' | 'body'>) => boolean {
  return ({ author, body }) => isOurAccount(attempt, author) && splitPageMarker(body).nonce === attempt.row.nonce;
}

export async function postOnce(attempt: Posting, body: string): Promise<void> {
  const { row, isRepeat, api, number } = attempt;
  const earlier = isRepeat ? await api.issues.comments(number) : [];
  if (!earlier.some(wasPostedBy(attempt))) await api.issues.comment(number, withPageMarker(body, row.nonce));
}
