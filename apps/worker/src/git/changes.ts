import { type Git, splitNul } from './checkout.ts';

export const GITLINK_MODE = '160000';

export interface FileDiff {
  path: string;
  oldMode: string;
  /** Empty for a new file. */
  oldBlob: string;
  mode: string;
  /** Empty for a deleted file. */
  blob: string;
}

const RAW = ['-z', '--no-renames', '--ignore-submodules=none'];

/** The files of `tree` that differ from every one of `parents`: what it did not simply take over from one of them. */
export async function ownChanges(git: Git, tree: string, parents: string[]): Promise<FileDiff[]> {
  const diffs = [...new Set(parents)].map((parent) => git(['diff-tree', '-r', ...RAW, parent, tree]).then(parseRaw));
  const [first = [], ...others] = await Promise.all(diffs);
  const otherPaths = others.map((changes) => new Set(changes.map(({ path }) => path)));
  return first.filter(({ path }) => otherPaths.every((paths) => paths.has(path)));
}

/** How the index differs from a commit. */
export async function stagedSince(git: Git, commit: string): Promise<FileDiff[]> {
  return parseRaw(await git(['diff-index', '--cached', ...RAW, commit, '--']));
}

function parseRaw(output: string): FileDiff[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode = '', mode = '', oldBlob = '', blob = '', path = '']) => ({
      path,
      oldMode,
      oldBlob: idOrEmpty(oldBlob),
      mode,
      blob: idOrEmpty(blob),
    }),
  );
}

function idOrEmpty(id: string): string {
  return /^0+$/.test(id) ? '' : id;
}

export interface Edit {
  /** That of another repository within this one ends in a slash. */
  path: string;
  /** What the index has there. Empty if it has nothing, or a conflict. */
  indexed: string;
  untracked: boolean;
  unmerged: boolean;
}

/** The files that differ from the index, less ignored ones. A submodule counts only once it is staged. */
export async function unstagedEdits(git: Git): Promise<Edit[]> {
  const flags = ['--porcelain=v2', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
  return splitNul(await git(['status', ...flags])).flatMap((entry) => {
    const fields = entry.split(' ');
    const [kind = '', state = ''] = fields;
    const before = { '?': 1, 1: 8, u: 10 }[kind];
    if (!before || (kind === '1' && state.endsWith('.'))) return [];
    const indexed = kind === '1' ? idOrEmpty(fields[7] ?? '') : '';
    return [{ path: fields.slice(before).join(' '), indexed, untracked: kind === '?', unmerged: kind === 'u' }];
  });
}

/** An entry that stands for a commit of another repository. */
export interface Gitlink {
  path: string;
  commit: string;
}

export async function gitlinks(git: Git): Promise<Gitlink[]> {
  return parseGitlinks(await git(['ls-files', '--stage', '-z']));
}

export function parseGitlinks(index: string): Gitlink[] {
  const links = [...index.matchAll(/(?:^|\0)160000 (\w+) \d\t([^\0]+)/g)];
  return [...new Map(links.map(([, commit = '', path = '']) => [path, { path, commit }])).values()];
}

/** The size of each file that these changes bring, by its blob. */
export async function blobSizes(git: Git, changes: FileDiff[]): Promise<Map<string, number>> {
  const blobs = changes.filter(({ blob, mode }) => blob && mode !== GITLINK_MODE).map(({ blob }) => `${blob}\n`);
  if (blobs.length === 0) return new Map();
  const lines = (await git(['cat-file', '--batch-check=%(objectname) %(objectsize)'], blobs.join(''))).split('\n');
  return new Map(lines.map((line) => line.split(' ')).map(([blob = '', size]) => [blob, Number(size)]));
}

/** What the repository's `.gitattributes` say of these paths. Those of which they say nothing are left out. */
export async function attributesOf(git: Git, paths: string[]): Promise<Map<string, Record<string, string>>> {
  const found = new Map<string, Record<string, string>>();
  if (paths.length === 0) return found;
  const output = await git(['check-attr', '-z', '--stdin', '--all'], `${paths.join('\0')}\0`);
  for (const [, path = '', name = '', value = ''] of output.matchAll(/([^\0]+)\0([^\0]+)\0([^\0]*)\0/g))
    found.set(path, { ...found.get(path), [name]: value });
  return found;
}
