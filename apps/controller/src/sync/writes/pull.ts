import { ForgeError, type Pull } from '@nightcrew/forge';
import type { Store } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { withMarker } from '../../workflow/marker.ts';
import { beingPublished } from '../../workflow/requests/publishing.ts';
import { observePull } from '../translate.ts';
import { isOurs } from './comment.ts';
import type { Entry } from './entry.ts';

/** Opens the item's pull request, or adopts the one that its branch already has. */
export async function ensurePull(
  ctx: Store,
  { write, nonce, isRepeat, item, repo }: Entry<'open-pull'>,
): Promise<ItemEvent[]> {
  const { branch } = item.state;
  const { pulls } = repo.forge;
  // An earlier try's pull request counts even if it has been merged or closed since.
  const existing = async (): Promise<Pull | undefined> =>
    (await pulls.from(branch)).find((pull) => pull.state === 'open' || isOurs(repo, pull, nonce));
  const open = (): Promise<Pull> =>
    pulls
      .open({
        branch,
        baseBranch: repo.baseBranch,
        title: ctx.scrub(write.title),
        body: withMarker(ctx.scrub(write.body), nonce),
      })
      .catch(async (error: unknown) => {
        const duplicate = error instanceof ForgeError && error.details.invalid && (await existing());
        if (!duplicate) throw error;
        return duplicate;
      });

  let pull = isRepeat ? await existing() : undefined;
  if (!pull && beingPublished(item.state, write.head)) pull = await open();
  if (!pull) return [];
  return [{ type: 'pull-opened', head: write.head, subject: observePull(pull), adopted: !isOurs(repo, pull, nonce) }];
}
