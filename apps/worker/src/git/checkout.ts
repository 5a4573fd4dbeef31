import { randomUUID } from 'node:crypto';
import { cp, readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { GitError, type GitOptions, type GitOutcome, git, tryGit, writePrivateFile } from '@nightcrew/host';
import type { Brief } from '@nightcrew/protocol';
import QuickLRU from 'quick-lru';
import type { RepoCache } from './cache.ts';
import { UNATTENDED_CONFIG, unattendedConfig, WORKER_SETTINGS } from './settings.ts';

export type Git = (args: string[], input?: string) => Promise<string>;

/** The controller's mirror has no LFS objects, so pointers stay pointers. */
export const KEEP_LFS_POINTERS = { GIT_LFS_SKIP_SMUDGE: '1' };

/** A folder of files as the worker's git sees it: a linked worktree of the cache. */
export class Checkout {
  readonly cache: RepoCache;
  readonly path: string;
  readonly name: string;
  readonly gitDir: string;
  /** A copy of the clone's own list of ignored files, if that has any. */
  readonly excludesFile: string;
  /** Where the job's clone is kept between programs, so that a person or a hook who runs git here does not open it. */
  readonly cloneDir: string;
  readonly #answers = new QuickLRU<string, string>({ maxSize: 8 });

  constructor(cache: RepoCache, path: string) {
    this.cache = cache;
    this.path = path;
    this.name = basename(path);
    this.gitDir = cache.gitDirOf(this.name);
    this.excludesFile = join(this.gitDir, 'excludes');
    this.cloneDir = join(this.gitDir, 'sandbox');
  }

  /** The branch that its work is kept on, if any. */
  get branchRef(): string | null {
    return null;
  }

  readonly git: Git = (args, input) => git(this.path, args, this.#options({ input }));

  /** For a question about objects named by their ids, whose answer cannot change. Git is asked only once. */
  readonly lookUp: Git = async (args, input) => {
    const key = JSON.stringify([args, input]);
    const answer = this.#answers.get(key) ?? (await this.git(args, input));
    this.#answers.set(key, answer);
    return answer;
  };

  tryGit(args: string[], options: GitOptions = {}): Promise<GitOutcome> {
    return tryGit(this.path, args, this.#options(options));
  }

  async create(commit: string, author: Brief['author']): Promise<void> {
    await this.cache.addWorktree(this.name, this.path, commit);
    await this.configure(author);
    await this.git(['reset', '--quiet', '--hard']);
  }

  /** A worktree's own settings outrank the user's, and reach no other repository that an agent uses. */
  async configure(author: Brief['author']): Promise<void> {
    // A submodule's repository is in the clone, which is elsewhere when a person runs git here.
    const own = `[include]\npath = ${UNATTENDED_CONFIG}\n[diff]\nignoreSubmodules = all\n`;
    await Promise.all([
      writePrivateFile(join(this.gitDir, UNATTENDED_CONFIG), unattendedConfig(author)),
      writePrivateFile(join(this.gitDir, 'config.worktree'), own),
    ]);
  }

  /** Runs git on a copy of the index, which an agent at work never notices. */
  async withIndexCopy<T>(use: (git: Git) => Promise<T>, through?: string[]): Promise<T> {
    const copy = join(this.gitDir, `index-${randomUUID()}`);
    // Git tells from the index's own time which of its entries it cannot trust.
    await cp(join(this.gitDir, 'index'), copy, { preserveTimestamps: true });
    try {
      return await use((args, input) =>
        git(this.path, args, this.#options({ input, through, env: { GIT_INDEX_FILE: copy } })),
      );
    } finally {
      await rm(copy, { force: true });
    }
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    if (commit === ancestor) return true;
    const { ok, exitCode, stderr } = await this.tryGit(['merge-base', '--is-ancestor', ancestor, commit]);
    if (!ok && exitCode !== 1) throw new GitError(`git merge-base failed: ${stderr}`);
    return ok;
  }

  commitTree(tree: string, parents: string[], message: string): Promise<string> {
    const flags = parents.flatMap((parent) => ['-p', parent]);
    return this.git(['commit-tree', tree, ...flags], `${message.replaceAll('\0', '').trim()}\n`);
  }

  /** Removes the locks of a git that was killed. Only for when nothing else runs in this worktree. */
  async unlock(branch: string): Promise<void> {
    const locks = (await readdir(this.gitDir)).filter((name) => name.endsWith('.lock'));
    const paths = [
      ...locks.map((name) => join(this.gitDir, name)),
      join(this.cache.gitDir, `refs/heads/${branch}.lock`),
    ];
    await Promise.all(paths.map((path) => rm(path, { force: true })));
  }

  // Naming the repository keeps git from finding the clone.
  #options(options: GitOptions): GitOptions {
    return {
      ...options,
      config: { ...WORKER_SETTINGS, ...options.config },
      env: { ...options.env, ...KEEP_LFS_POINTERS, GIT_DIR: this.gitDir, GIT_WORK_TREE: this.path },
    };
  }
}

export function splitNul(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

export function joinNul(entries: string[]): string {
  return entries.map((entry) => `${entry}\0`).join('');
}
