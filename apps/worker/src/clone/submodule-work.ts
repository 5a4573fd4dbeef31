import { readdir } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { readGuarded } from '@nightcrew/host';
import { type Gitlink, parseGitlinks } from '../git/changes.ts';
import { type Checkout, splitNul } from '../git/checkout.ts';
import { isFolder } from './files.ts';
import { inspect, type Shell } from './inspect.ts';
import { dotGitOf } from './nested.ts';

/** In a submodule, these refs mark the commits that the worker has fetched for it. */
export const PINNED_REFS = 'refs/remotes/pinned/';
const POINTER_BYTES = 8192;

/** Prints a word if HEAD or the commit in `$1` is in no other repository, or else if HEAD has been moved away from `$1`. */
const STANDING = `
if [ -n "$(git rev-list -1 --ignore-missing HEAD "$1" --not --remotes --tags)" ]; then echo committed
elif [ "$(git rev-parse HEAD)" != "$1" ] && ! git show-ref --quiet "${PINNED_REFS}$(git rev-parse HEAD)"; then echo moved
fi`;

export interface SubmoduleWork {
  /** From the top of the checkout. */
  path: string;
  /** An `edited` path is a file. The others are submodules. */
  kind: 'edited' | 'committed' | 'moved';
}

/** What has been done inside these submodules, and in theirs. Only between programs. */
export async function submoduleWork(checkout: Checkout, links: Gitlink[]): Promise<SubmoduleWork[]> {
  const work: SubmoduleWork[] = [];
  for (const { path, commit } of links) {
    const dotGit = await dotGitOf(checkout, path);
    if (!dotGit) continue;
    const edited = (files: string[]): SubmoduleWork[] =>
      files.map((file) => ({ path: join(path, file), kind: 'edited' }));
    const shell = await inspect(checkout, await repositoryAt(checkout, dotGit), dirname(dotGit));
    const files = await editedFiles(shell);
    if (!files) {
      // It was never checked out, so whatever is there was put there.
      work.push(...edited((await readdir(dirname(dotGit)).catch(() => [])).filter((name) => name !== '.git')));
      continue;
    }
    const [standing, index] = await Promise.all([shell(STANDING, [commit]), shell('exec git ls-files --stage -z')]);
    if (standing.stdout === 'committed' || standing.stdout === 'moved') work.push({ path, kind: standing.stdout });
    const inner = parseGitlinks(String(index.stdout)).map((link) => ({ ...link, path: join(path, link.path) }));
    work.push(...edited(files), ...(await submoduleWork(checkout, inner)));
  }
  return work;
}

/** A submodule's `.git` usually points into the clone, which is not in the checkout just now. */
async function repositoryAt({ path, cloneDir }: Checkout, dotGit: string): Promise<string> {
  if (await isFolder(dotGit)) return dotGit;
  const pointer = String(await readGuarded(path, dotGit, POINTER_BYTES));
  const target = resolve(dirname(dotGit), /^gitdir: (.+)/.exec(pointer)?.[1] ?? '.git');
  const withinClone = relative(join(path, '.git'), target);
  return withinClone.startsWith('..') ? target : join(cloneDir, withinClone);
}

/** Null where there is no repository. Git would run a filter to compare a file, so each is turned off. */
async function editedFiles(shell: Shell): Promise<string[] | null> {
  const filters = await shell("exec git config -z --name-only --get-regexp '^filter[.]'");
  const config = Object.fromEntries(splitNul(String(filters.stdout)).map((name) => [name, '']));
  const script = 'exec git status --porcelain -z --untracked-files=all --no-renames --ignore-submodules=all';
  const { failed, stdout } = await shell(script, [], { config });
  return failed ? null : splitNul(String(stdout)).map((entry) => entry.slice(3));
}
