import { basename, join } from 'node:path';
import { readGuarded } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import { attributesOf, blobSizes, type FileDiff, GITLINK_MODE } from './changes.ts';
import { blobIn } from './files.ts';
import { declaredSubmodules } from './submodules.ts';
import type { WorkCheckout } from './work-checkout.ts';

/** Past this size the agent is asked whether a file belongs. */
export const LARGE_FILE_BYTES = 10 * 1024 * 1024;

/** All that is taken out of the work before it leaves the worker, whoever committed it. */
export interface Exclusions {
  /** Local files and copies of them, oversized files, large ones that were removed again, and links that lead nowhere. */
  isForbidden(change: FileDiff): boolean;
  /** What `git add -A` sweeps up though the agent never touched it: leftovers, and files that git itself converts. */
  isIncidental(change: FileDiff): boolean;
}

/** `changes` are all that will be asked about, and `tree` is what the work comes to in the end. */
export async function findExclusions(worktree: WorkCheckout, changes: FileDiff[], tree: string): Promise<Exclusions> {
  const { leftovers } = worktree;
  const isNewLink = ({ mode, oldMode }: FileDiff): boolean => mode === GITLINK_MODE && oldMode !== GITLINK_MODE;
  const [tooLarge, converted, declared] = await Promise.all([
    unwantedLargeBlobs(worktree, changes, tree),
    convertedOnly(worktree, changes),
    changes.some(isNewLink) ? declaredSubmodules(worktree) : null,
  ]);
  const paths = new Set(worktree.private.paths);
  const blobs = new Set([...worktree.private.blobs, ...tooLarge]);
  return {
    isForbidden: (change) =>
      paths.has(change.path) || blobs.has(change.blob) || (isNewLink(change) && !declared?.has(change.path)),
    isIncidental: (change) => leftovers.commits(change) || converted.has(keyOf(change)),
  };
}

async function unwantedLargeBlobs(worktree: WorkCheckout, changes: FileDiff[], tree: string): Promise<string[]> {
  const large = [...(await blobSizes(worktree.lookUp, changes))].filter(([, size]) => size > LARGE_FILE_BYTES);
  if (large.length === 0) return [];
  const kept = await worktree.git(['ls-tree', '-r', tree]);
  return large.filter(([blob, size]) => size > LIMITS.publishedFileBytes || !kept.includes(blob)).map(([blob]) => blob);
}

/**
 * A file that was committed before a rule in `.gitattributes`, such as one on line endings, looks changed to git as soon
 * as it is checked out. It is not, if it is still what checking out gave, unless the work itself changes those rules.
 */
async function convertedOnly(worktree: WorkCheckout, changes: FileDiff[]): Promise<Set<string>> {
  if (changes.some(({ path }) => basename(path) === '.gitattributes')) return new Set();
  const edits = changes.filter(({ mode, oldMode }) => mode === oldMode && mode !== GITLINK_MODE);
  const attributes = await attributesOf(worktree.git, [...new Set(edits.map(({ path }) => path))]);
  const converted = new Set<string>();
  for (const change of edits) {
    const { path, oldBlob } = change;
    const { text, eol, filter, ident } = attributes.get(path) ?? {};
    // With `text=auto`, git leaves the line endings of a committed file alone.
    if (!filter && !ident && (text ? text !== 'set' : !eol)) continue;
    const untouched = oldBlob === (await blobIn(worktree, path));
    if (untouched || (eol === 'crlf' && (await isCheckoutOf(worktree, change)))) converted.add(keyOf(change));
  }
  return converted;
}

/** For a file with mixed line endings, which checking out has made all alike. */
async function isCheckoutOf(worktree: WorkCheckout, { path, oldBlob }: FileDiff): Promise<boolean> {
  const size = Number(await worktree.git(['cat-file', '-s', oldBlob]));
  if (size > LIMITS.fileBytes) return false;
  const now = await readGuarded(worktree.path, join(worktree.path, path), 2 * size + 1);
  // Git's output comes without its last line ending.
  return (
    String(now).replace(/\r?\n$/, '') === (await worktree.git(['cat-file', '--filters', `--path=${path}`, oldBlob]))
  );
}

function keyOf({ path, oldBlob, blob }: FileDiff): string {
  return `${oldBlob} ${blob} ${path}`;
}
