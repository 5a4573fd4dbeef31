import { type Comment, ForgeError } from '@nightcrew/forge';
import { formatItem } from '@nightcrew/protocol';
import { isOurAccount } from '../../../store/repos.ts';
import { splitPageMarker, withPageMarker } from '../../../workflow/marker.ts';
import type { BoardDeps } from '../deps.ts';
import type { Attempt } from './attempt.ts';
import { changeLabels } from './labels.ts';

/** Allows for the difference between our clock and GitHub's when a repeat looks for an earlier try. */
const CLOCK_SLACK_MS = 24 * 60 * 60_000;

function cameOf(attempt: Attempt<'comment'> | Attempt<'create'>): (text: Pick<Comment, 'author' | 'body'>) => boolean {
  return ({ author, body }) => isOurAccount(attempt, author) && splitPageMarker(body).nonce === attempt.row.nonce;
}

export async function sendComment(_ctx: BoardDeps, attempt: Attempt<'comment'>): Promise<null> {
  const { row, edit, isRepeat, api, number } = attempt;
  const earlier = isRepeat ? await api.issues.comments(number) : [];
  if (!earlier.some(cameOf(attempt))) await api.issues.comment(number, withPageMarker(edit.body, row.nonce));
  return null;
}

/** Labels are added once the issue's number is stored, so that a request label can be traced to this person. */
export async function sendNewIssue(ctx: BoardDeps, attempt: Attempt<'create'>): Promise<string | null> {
  const { row, edit } = attempt;
  const number = row.created ? Number(row.created.split('#')[1]) : await create(ctx, attempt);
  if (edit.labels.length === 0) return null;
  try {
    return await changeLabels(ctx, { ...attempt, number }, () => ({ add: edit.labels, remove: [] }));
  } catch (error) {
    // The issue exists. Calling that a refusal would invite a second one.
    if (error instanceof ForgeError && !error.passing) return `created, but without its labels. ${error.message}`;
    throw error;
  }
}

async function create(ctx: BoardDeps, attempt: Attempt<'create'>): Promise<number> {
  const { row, edit, isRepeat, api, account } = attempt;
  const since = new Date(row.at.getTime() - CLOCK_SLACK_MS);
  const earlier = isRepeat ? await api.issues.listBy(account.login, since) : [];
  const { number } =
    earlier.find(cameOf(attempt)) ??
    (await api.issues.create({ title: edit.title, body: withPageMarker(edit.body, row.nonce), labels: [] }));
  await ctx.db
    .updateTable('edits')
    .set({ created: formatItem(row.key, number) })
    .where('id', '=', row.id)
    .execute();
  return number;
}
