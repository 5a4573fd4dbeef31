import { git } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import type { OversizedFile } from './findings.ts';
import { BIG_FILE_BYTES } from './mirror.ts';
import type { Folder } from './output.ts';

// Git loads both versions of a file to compare them, so sizes are looked up first, and big files kept out of diffs.

export interface ChangedFile {
  /** Empty for a change between two commits. */
  commit: string;
  path: string;
  /** The file as the change leaves it, and its size. Null when it is deleted, or is a submodule. */
  blob: string | null;
  bytes: number;
  /** Whether it is too big to compare, before or after. */
  isBig: boolean;
}

const RAW = ['--raw', '-z', '--no-abbrev', '--no-renames'];

/** The commits that publishing `head` would add to GitHub, as arguments for git. */
export function unpublishedCommits(head: string): string[] {
  return [head, '--not', '--branches', '--tags', '--glob=refs/pull/*'];
}

/** What each unpublished commit changes. A merge counts only for what it has from none of its parents. */
export function unpublishedFiles(folder: Folder, head: string): Promise<ChangedFile[]> {
  const log = ['log', ...RAW, '--format=%H', '--no-show-signature', '-c', '--root'];
  return changedFiles(folder, [...log, ...unpublishedCommits(head), '--']);
}

export function filesChangedIn(folder: Folder, range: string, paths: string[] = []): Promise<ChangedFile[]> {
  return changedFiles(folder, ['diff', ...RAW, range, '--', ...paths]);
}

/** The files for which GitHub would refuse the push, even if a later commit deletes them. Each path is named once. */
export function oversized(files: ChangedFile[]): OversizedFile[] {
  const found = files.filter(({ bytes }) => bytes > LIMITS.publishedFileBytes);
  return [...new Map(found.map(({ commit, path, bytes }) => [path, { commit, path, bytes }])).values()];
}

export function bigPaths(files: ChangedFile[]): string[] {
  return [...new Set(files.filter(({ isBig }) => isBig).map(({ path }) => path))];
}

/** Pathspecs that leave these paths out. */
export function excluding(paths: string[]): string[] {
  return paths.map((path) => `:(exclude,literal)${path}`);
}

async function changedFiles({ dir }: Folder, args: string[]): Promise<ChangedFile[]> {
  const changes: { commit: string; path: string; ids: string[] }[] = [];
  const fields = (await git(dir, args)).split('\0').values();
  let commit = '';
  for (const field of fields) {
    // A change is its modes, ids and status in one field, then its path. Any other field names a commit.
    const text = field.trim();
    if (text.startsWith(':'))
      changes.push({ commit, path: fields.next().value ?? '', ids: text.match(/\b[0-9a-f]{40,}/g) ?? [] });
    else commit = text || commit;
  }
  const sizes = await blobSizes(dir, new Set(changes.flatMap(({ ids }) => ids)));
  return changes.map(({ ids, ...place }) => {
    const id = ids.at(-1) ?? '';
    const isBig = ids.some((version) => (sizes.get(version) ?? 0) > BIG_FILE_BYTES);
    return { ...place, blob: sizes.has(id) ? id : null, bytes: sizes.get(id) ?? 0, isBig };
  });
}

export async function blobSizes(dir: string, ids: Set<string>): Promise<Map<string, number>> {
  if (ids.size === 0) return new Map();
  const listed = await git(dir, ['cat-file', '--batch-check'], { input: `${[...ids].join('\n')}\n` });
  return new Map([...listed.matchAll(/^(\w+) blob (\d+)$/gm)].map(([, id = '', size]) => [id, Number(size)]));
}
