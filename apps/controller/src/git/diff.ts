import type { DiffFile, FileVersion, Hunk } from '@nightcrew/protocol';
import { BIG_FILE_BYTES, type Mirror } from './mirror.ts';
import { clippedOutput, wholeOutput } from './output.ts';
import { blobSizes } from './sizes.ts';

// Diffs for people to read. Plumbing or explicit flags keep the user's own git settings out of them.

const SUBMODULE = '160000';
const TREES = ['diff-tree', '-r', '--find-renames', '--no-ext-diff', '--no-textconv'];

/** The files that differ between two commits or trees, in git's order. */
export async function filesBetween(mirror: Mirror, from: string, to: string): Promise<DiffFile[]> {
  const fields = (await mirror.run([...TREES, '-z', '--raw', '--numstat', '--no-abbrev', from, to])).split('\0');
  let at = 0;
  const next = (): string => fields[at++] ?? '';
  const pairs: (FileVersion | null)[][] = [];
  while (fields[at]?.startsWith(':')) {
    const [oldMode, newMode, oldId, newId, status] = next().slice(1).split(' ');
    const path = next();
    pairs.push([versionOf(path, oldMode, oldId), versionOf(status?.startsWith('R') ? next() : path, newMode, newId)]);
  }
  const versions = pairs.flat().filter((version) => version !== null);
  const sizes = await blobSizes(mirror.dir, new Set(versions.map(({ id }) => id)));
  for (const version of versions) version.bytes = sizes.get(version.id) ?? 0;
  // The counts follow in the same order. A rename's two paths come after its counts, in fields of their own.
  return pairs.map(([before = null, after = null]) => {
    const [, added, removed, path] = /^(\S+)\t(\S+?)\t(.*)/s.exec(next()) ?? [];
    if (!path) at += 2;
    return {
      path: (after ?? before)?.path ?? '',
      old: before,
      new: after,
      content: contentOf([before, after], added === '-'),
      added: Number(added) || 0,
      removed: Number(removed) || 0,
    };
  });
}

function versionOf(path: string, mode = '', id = ''): FileVersion | null {
  return Number(mode) === 0 ? null : { path, mode, id, bytes: 0 };
}

function contentOf(versions: (FileVersion | null)[], isBinary: boolean): DiffFile['content'] {
  if (versions.some((version) => version && version.bytes > BIG_FILE_BYTES)) return 'too-large';
  if (versions.every((version) => !version || version.mode === SUBMODULE)) return 'submodule';
  return isBinary ? 'binary' : 'text';
}

/** Compares two blobs, where null is no file. Ids serve where a path would not: one need not be UTF-8. */
export async function hunksBetween(
  mirror: Mirror,
  before: string | null,
  after: string | null,
  context = 3,
): Promise<Hunk[]> {
  const empty = before && after ? '' : await mirror.run(['hash-object', '-w', '--stdin'], { input: '' });
  const flags = ['--no-ext-diff', '--no-textconv', '--no-color', '--diff-algorithm=myers', '--inter-hunk-context=0'];
  const patch = await wholeOutput(mirror, ['diff', ...flags, `--unified=${context}`, before ?? empty, after ?? empty]);
  const hunks: Hunk[] = [];
  for (const line of patch.split('\n').slice(0, -1)) {
    const [, oldStart, newStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (oldStart) hunks.push({ oldStart: Number(oldStart), newStart: Number(newStart), heading: line, lines: [] });
    else hunks.at(-1)?.lines.push(line || ' ');
  }
  return hunks;
}

/** The blob of a version. A submodule's commit is in another repository. */
export function blobOf(version: FileVersion | null): string | null {
  return version && version.mode !== SUBMODULE ? version.id : null;
}

/** The whole diff, cut to `maxChars`. Without `binary`, one binary file makes `git apply` refuse all of it. */
export function patchBetween(
  mirror: Mirror,
  from: string,
  to: string,
  maxChars: number,
  binary = false,
): Promise<string> {
  return clippedOutput(mirror, [...TREES, binary ? '--binary' : '--patch', from, to], maxChars);
}

/** Null when the two have no history in common, or one is not in the mirror. */
export function mergeBase(mirror: Mirror, one: string, other: string): Promise<string | null> {
  return mirror.run(['merge-base', one, other]).catch(() => null);
}
