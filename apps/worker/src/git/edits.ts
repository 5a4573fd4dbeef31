import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readGuarded } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import { type Edit, type Gitlink, gitlinks, unstagedEdits } from './changes.ts';
import { type Git, joinNul, splitNul } from './checkout.ts';
import { statIn } from './files.ts';
import { ignoreOptions } from './ignored.ts';
import { declaredSubmodules } from './submodules.ts';
import type { WorkCheckout } from './work-checkout.ts';

const PLACEHOLDER = '.nightcrew';

/** What differs from the index, less the local files and the leftovers. */
export interface Edits {
  /** Those that can be committed. */
  files: Edit[];
  oversized: Edit[];
  /** Clones of other repositories, and further worktrees of this one. */
  clones: Edit[];
  /** The submodules, which these lists do not look into. */
  submodules: Gitlink[];
}

/** `git` must work on an index that may be changed. */
export async function listEdits(worktree: WorkCheckout, git: Git): Promise<Edits> {
  const submodules = await dropStrayLinks(worktree, git);
  const { leftovers } = worktree;
  const local = new Set(worktree.private.paths);
  const placeholders = new Set<string>();
  for (;;) {
    const edits: Edits = { files: [], oversized: [], clones: [], submodules };
    const folders: string[] = [];
    for (const edit of await unignoredEdits(worktree, git)) {
      const { path } = edit;
      if (placeholders.has(path) || (edit.untracked && local.has(path)) || (await leftovers.explains(edit))) continue;
      if (!path.endsWith('/')) (isOversized(worktree, path) ? edits.oversized : edits.files).push(edit);
      else if (placeholders.has(path + PLACEHOLDER) || (await isClone(worktree, path))) edits.clones.push(edit);
      else folders.push(path);
    }
    if (folders.length === 0) {
      if (placeholders.size > 0)
        await git(['update-index', '--force-remove', '-z', '--stdin'], joinNul([...placeholders]));
      return edits;
    }
    // Project generators run `git init`. Git looks into such a folder only once the index has an entry there.
    const added = folders.map((folder) => folder + PLACEHOLDER);
    for (const path of added) placeholders.add(path);
    const empty = await git(['hash-object', '--stdin']);
    await git(['update-index', '-z', '--index-info'], joinNul(added.map((path) => `100644 ${empty}\t${path}`)));
  }
}

/** `git add` turns a repository within this one into a link that leads nowhere. Gives the links that are submodules. */
async function dropStrayLinks(worktree: WorkCheckout, git: Git): Promise<Gitlink[]> {
  const links = await gitlinks(git);
  if (links.length === 0) return links;
  const declared = await declaredSubmodules(worktree);
  for (const { path } of links.filter((link) => !declared.has(link.path))) {
    const entries = await readdir(join(worktree.path, path)).catch(() => []);
    if (entries.length > 0) await git(['update-index', '--force-remove', '--', path]);
  }
  return links.filter(({ path }) => declared.has(path));
}

async function unignoredEdits(worktree: WorkCheckout, git: Git): Promise<Edit[]> {
  const edits = await unstagedEdits(git);
  if (!existsSync(worktree.excludesFile)) return edits;
  const wanted = new Set(splitNul(await git(['ls-files', '-z', '--others', ...ignoreOptions(worktree)])));
  return edits.filter(({ path, untracked }) => !untracked || wanted.has(path));
}

function isOversized(worktree: WorkCheckout, path: string): boolean {
  return (statIn(worktree, path)?.size ?? 0) > LIMITS.publishedFileBytes;
}

/** Its files came from elsewhere, so they are not the agent's to publish. */
async function isClone({ path }: WorkCheckout, folder: string): Promise<boolean> {
  const settings = await readGuarded(path, join(path, folder, '.git/config'), LIMITS.fileBytes);
  return !settings || /^\[remote /m.test(String(settings));
}
