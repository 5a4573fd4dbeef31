import { codeBlock, ForgeError, inlineCode, type LineComment, type Pull, withPageMarker } from '@nightcrew/forge';
import { type ReviewComment, UserError } from '@nightcrew/protocol';
import { placeInHunks, placeLines } from '../../../git/anchors.ts';
import { blobOf, filesBetween, hunksBetween, mergeBase } from '../../../git/diff.ts';
import { itemAbout } from '../../../store/lookup.ts';
import type { Repo } from '../../../store/repos.ts';
import type { BoardDeps } from '../deps.ts';
import { wasPostedBy } from './posts.ts';
import type { Attempt } from './store.ts';

/** Posts a person's review, once: on the open pull request, or as a comment if the work has none yet. */
export async function postReview({ db }: BoardDeps, attempt: Attempt<'review'>): Promise<void> {
  const { row, edit, isRepeat, api, repo, number } = attempt;
  if (!repo) throw new UserError('No agent works on this repository. Connect it to agents in Settings');
  const issue = await api.issues.get(number);
  const pullNumber = issue?.isPull ? number : (await itemAbout(db, repo, number))?.state.pull?.number;
  const earlier = isRepeat ? [api.issues.comments(number), pullNumber ? api.pulls.reviews(pullNumber) : []] : [];
  if ((await Promise.all(earlier)).flat().some(wasPostedBy(attempt))) return;
  if (!issue?.open) throw new UserError('It is no longer open');

  const textWith = (comments: ReviewComment[]): string =>
    withPageMarker([edit.body.trim(), ...comments.map(inWords)].filter(Boolean).join('\n\n'), row.nonce);
  const pull = pullNumber ? await api.pulls.get(pullNumber) : null;
  if (pull?.state !== 'open') return void (await api.issues.comment(number, textWith(edit.comments)));

  const lines = edit.comments.length > 0 ? await onLines(repo, pull, edit.comments) : [];
  const placed = lines.filter((line) => line !== null);
  try {
    await api.pulls.postReview(pull.number, pull.head, textWith(edit.comments.filter((_, at) => !lines[at])), placed);
  } catch (error) {
    // The forge may draw the diff otherwise, and one line that it does not find loses the whole review.
    if (!(error instanceof ForgeError && error.details.invalid && placed.length > 0)) throw error;
    await api.pulls.postReview(pull.number, pull.head, textWith(edit.comments), []);
  }
}

/** Each comment on its line in the pull request as it is now. Null where that diff does not have the line. */
async function onLines({ mirror }: Repo, pull: Pull, comments: ReviewComment[]): Promise<(LineComment | null)[]> {
  await mirror.update([pull.baseBranch, pull.branch]);
  if (pull.fork) await mirror.fetchPull(pull.number);
  const from = await mergeBase(mirror, `refs/heads/${pull.baseBranch}`, pull.head);
  const files = from ? await filesBetween(mirror, from, pull.head) : [];
  const places = await placeLines(mirror, files, comments);
  const lines: (LineComment | null)[] = [];
  for (const [at, { body }] of comments.entries()) {
    const place = places[at];
    const file = files.find(({ path }) => path === place?.path);
    const shown = place && file && placeInHunks(await hunksBetween(mirror, blobOf(file.old), blobOf(file.new)), place);
    lines.push(shown ? { ...shown, body } : null);
  }
  return lines;
}

function inWords({ revision, path, line, code, body }: ReviewComment): string {
  const where = `**${inlineCode(path)}, line ${line}** as it was at ${revision.slice(0, 7)}:`;
  return [where, code && codeBlock(code), body].filter(Boolean).join('\n\n');
}
