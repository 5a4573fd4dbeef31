import type { Comment } from '@nightcrew/forge';
import { isOurAccount, type Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { hasMarker, withMarker } from '../../workflow/marker.ts';
import type { Entry } from './entry.ts';

export function isOurs({ client }: Repo, comment: Pick<Comment, 'author' | 'body'>, nonce: string): boolean {
  return isOurAccount(client, comment.author) && hasMarker(comment.body, nonce);
}

export async function ensureComment(
  ctx: Store,
  { write, nonce, isRepeat, repo }: Entry<'comment'>,
): Promise<ItemEvent[]> {
  const { issues } = repo.forge;
  const earlier = isRepeat ? await issues.comments(write.number) : [];
  const comment =
    earlier.find((candidate) => isOurs(repo, candidate, nonce)) ??
    (await issues.comment(write.number, withMarker(ctx.scrub(write.body), nonce)));
  return write.offer
    ? [{ type: 'posted', offer: write.offer, comment: { id: comment.id, at: comment.createdAt } }]
    : [];
}

export async function ensureClosed(_ctx: Store, { write, repo }: Entry<'close-issue'>): Promise<ItemEvent[]> {
  if ((await repo.forge.issues.get(write.number))?.open) await repo.forge.editing.setState(write.number, 'closed');
  return [];
}
