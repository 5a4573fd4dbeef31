import { ForgeError, type LineComment } from '@nightcrew/forge';
import { isInDiff } from '../../git/compare.ts';
import { readItem } from '../../store/items.ts';
import type { Store } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { withMarker } from '../../workflow/marker.ts';
import { stampOf } from '../../workflow/review/inspection.ts';
import { inspect } from '../inspect.ts';
import { isOurs } from './comment.ts';
import type { Entry } from './entry.ts';

/** Posts a round's summary, which holds every finding, with a copy on its line of each one that is in the diff. */
export async function ensureReview(ctx: Store, entry: Entry<'review'>): Promise<ItemEvent[]> {
  const { write, nonce, isRepeat, repo } = entry;
  const { pulls, issues } = repo.forge;
  const marked = (body: string): string => withMarker(ctx.scrub(body), nonce);
  const isPosted = async (): Promise<boolean> =>
    [...(await pulls.reviews(write.number)), ...(await issues.comments(write.number))].some((posted) =>
      isOurs(repo, posted, nonce),
    );
  if (isRepeat && (await isPosted())) return [];
  try {
    const lines = (await linesInDiff(entry)).map((line) => ({ ...line, body: marked(line.body) }));
    await pulls.postReview(write.number, write.head, marked(write.body), lines);
  } catch (error) {
    // GitHub may draw the diff otherwise, or no longer have the commit. The summary must get through regardless.
    if (!(error instanceof ForgeError && error.details.invalid)) throw error;
    if (!(await isPosted())) await issues.comment(write.number, marked(write.body));
  }
  return [];
}

async function linesInDiff({ write, item, repo }: Entry<'review'>): Promise<LineComment[]> {
  const base = await repo.mirror.branchTip(item.state.pull?.baseBranch ?? repo.baseBranch);
  const kept: LineComment[] = [];
  for (const comment of write.lines) {
    if (base && (await isInDiff(repo.mirror, base, write.head, comment.path, comment.line))) kept.push(comment);
  }
  return kept;
}

export async function ensureReply(ctx: Store, { write, nonce, isRepeat, repo }: Entry<'reply'>): Promise<ItemEvent[]> {
  const { pulls } = repo.forge;
  const isPosted = isRepeat && (await pulls.inlineComments(write.number)).some((posted) => isOurs(repo, posted, nonce));
  if (!isPosted) await pulls.replyInline(write.number, write.thread, withMarker(ctx.scrub(write.body), nonce));
  return [];
}

export async function sendInspection(ctx: Store, { repo, item }: Entry<'inspect'>): Promise<ItemEvent[]> {
  const events = await inspect(ctx, repo, item.state);
  // Our own label writes, just before this, may have reached the item meanwhile and made the inspection void.
  const { state } = await readItem(ctx.db, item.id);
  return stampOf(state) === stampOf(item.state) ? events : inspect(ctx, repo, state);
}
