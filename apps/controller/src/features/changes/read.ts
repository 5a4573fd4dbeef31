import { type Change, formatBytes, type LineAnchor, type LinePlace, UsageError, UserError } from '@nightcrew/protocol';
import { placeLines } from '../../git/anchors.ts';
import { filesBetween, mergeBase } from '../../git/diff.ts';
import { BIG_FILE_BYTES, type Mirror } from '../../git/mirror.ts';
import { wholeOutput } from '../../git/output.ts';
import { blobSizes } from '../../git/sizes.ts';
import { generatedIn } from './generated.ts';
import { baseBefore, commitsOf, MOST_COMMITS, rangeOf, rangeSince, wholeRange } from './range.ts';
import type { Work } from './work.ts';

const MOST_FILES = 3000;

export interface Wanted {
  /** The other is shown if there is none of this. By default it is the newest work. */
  showing?: Change['showing'];
  /** Only what is new since this commit. */
  since?: string;
  /** Only this commit. */
  commit?: string;
}

export async function readChange({ repo, ...work }: Work, { showing, since, commit }: Wanted): Promise<Change> {
  const { mirror } = repo;
  const { published, unpublished } = work;
  const shown = showing === 'published' ? (published ?? unpublished) : (unpublished ?? published);
  if (!shown) throw new Error('Work is published or not');
  const { head } = shown;
  const base = shown === published && !published.open ? await baseBefore(mirror, work.base, head) : work.base;
  if (commit && !(await mirror.has(commit))) throw new UsageError(`The controller has no commit ${commit}.`);
  const [range, commits, isGenerated] = await Promise.all([
    commit ? rangeOf(mirror, commit) : since ? rangeSince(mirror, base, head, since) : wholeRange(mirror, base, head),
    commitsOf(mirror, base, head),
    generatedIn(mirror, base),
  ]);
  const files = await filesBetween(mirror, range.from, range.to);
  const notes = [...work.notes, ...range.notes];
  if (commits.length > MOST_COMMITS) notes.push(`Only the newest ${MOST_COMMITS} commits are listed.`);
  return {
    ...work,
    ...range,
    base,
    showing: shown === published ? 'published' : 'unpublished',
    head,
    commits: commits.slice(-MOST_COMMITS),
    files: files.slice(0, MOST_FILES).map((file) => ({ ...file, generated: isGenerated(file.path) })),
    omitted: Math.max(0, files.length - MOST_FILES),
    notes,
  };
}

/** An anchor with `removed` names a line that its commit's change removes, as a forge's comments do. */
export async function placeAnchors(
  mirror: Mirror,
  { base, from, to }: Pick<Change, 'base' | 'from' | 'to'>,
  anchors: (LineAnchor & { removed?: boolean })[],
): Promise<(LinePlace | null)[]> {
  const files = await filesBetween(mirror, from, to);
  const exact: LineAnchor[] = [];
  for (const { removed, ...anchor } of anchors) {
    const path = files.find(({ path }) => path === anchor.path)?.old?.path ?? anchor.path;
    const before = removed && ((await mergeBase(mirror, base, anchor.revision)) ?? anchor.revision);
    exact.push(before ? { ...anchor, path, revision: before } : anchor);
  }
  return placeLines(mirror, files, exact);
}

/** A file's bytes, in base64. */
export async function readBlob(mirror: Mirror, id: string): Promise<string> {
  const bytes = (await blobSizes(mirror.dir, new Set([id]))).get(id);
  if (bytes === undefined) throw new UserError('The controller no longer has this file. Reload the page.');
  if (bytes > BIG_FILE_BYTES) throw new UserError(`A file over ${formatBytes(BIG_FILE_BYTES)} is not shown.`);
  return wholeOutput(mirror, ['cat-file', 'blob', id], 'base64');
}
