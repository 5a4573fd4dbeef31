import { markerOf, TryLater, withoutMarker } from '@nightcrew/forge';
import type { WriteAttempt } from '../../outbox/forge-writes.ts';
import { isOurAccount } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import type { PullText } from '../../workflow/item.ts';
import { reportOf } from '../../workflow/requests/corrections.ts';

/** Saving a text on GitHub's page changes its line endings. */
function plain(text: string): string {
  return (withoutMarker(text) ?? text).replaceAll('\r\n', '\n').trim();
}

/** Corrects the title and the description, each only if it still is what the write replaces. */
export async function ensureEdited(
  ctx: Store,
  { write, isRepeat, repo }: WriteAttempt<'pull-edit'>,
): Promise<ItemEvent[]> {
  const { number, text, replaces, after } = write;
  const { pulls, checks } = repo.forge;
  const pull = await pulls.get(number);
  const edited: Partial<PullText> = {};
  const left: Partial<PullText> = {};
  if (pull?.state !== 'open') return [{ type: 'pull-edited', number, after, edited, left, redChecks: [] }];

  for (const field of ['title', 'body'] as const) {
    const [wanted, before, present] = [text[field], replaces[field], plain(pull[field])];
    if (wanted === undefined) continue;
    const scrubbed = ctx.scrub(wanted);
    const isUntouched = before !== undefined && plain(before) === present;
    // An earlier try may have made the edit.
    const isNews = plain(scrubbed) === present ? isRepeat && !isUntouched : isUntouched;
    if (isNews) edited[field] = field === 'body' ? scrubbed + markerOf(pull.body) : scrubbed;
    else if (plain(scrubbed) !== present) left[field] = scrubbed;
  }
  const edits = Object.keys(edited).length > 0;
  const red = edits ? (await checks.on(pull.head)).filter(({ state }) => state === 'red') : [];
  // GitHub has no conditional edit, and this write may have waited for its turn.
  const lastLook = async (): Promise<void> => {
    const latest = await pulls.get(number);
    if (latest?.title !== pull.title || latest.body !== pull.body) throw new TryLater('It is being edited', 0);
  };
  if (edits) await pulls.edit(number, edited, lastLook);
  return [{ type: 'pull-edited', number, after, edited, left, redChecks: red.map(reportOf) }];
}

/** Nobody can be asked to review their own pull request, so the token's owner is assigned instead. */
export async function ensureReviewRequested({
  write: { number, login },
  repo,
}: WriteAttempt<'review-request'>): Promise<void> {
  if (isOurAccount(repo.client, login)) await repo.forge.editing.assign(number, [login]);
  else await repo.forge.pulls.requestReview(number, login);
}
