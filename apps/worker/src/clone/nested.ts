import { existsSync } from 'node:fs';
import { lstat, mkdir, realpath, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { gitlinks } from '../git/changes.ts';
import type { Checkout } from '../git/checkout.ts';
import { readState, writeState } from '../state-file.ts';
import { remove } from './files.ts';

/** A merge runs git inside each submodule, under the settings that a job left there. So they are out of the way for it. */
export async function withoutSubmodules<T>(checkout: Checkout, merge: () => Promise<T>): Promise<T> {
  await putBackRepositories(checkout);
  const paths = (await gitlinks(checkout.git)).map(({ path }) => path);
  if (paths.length === 0) return merge();
  await mkdir(asideDir(checkout), { recursive: true });
  await writeState(listFile(checkout), paths);
  for (const [index, path] of paths.entries()) {
    const dotGit = await dotGitOf(checkout, path);
    if (dotGit && (await lstat(dotGit).catch(() => null))) await rename(dotGit, join(asideDir(checkout), `${index}`));
  }
  return merge().finally(() => putBackRepositories(checkout));
}

/** Also finishes what a crash cut short. */
export async function putBackRepositories(checkout: Checkout): Promise<void> {
  const paths = await readState(listFile(checkout), z.array(z.string()));
  if (!paths) return;
  for (const [index, path] of paths.entries()) {
    const [aside, dotGit] = [join(asideDir(checkout), `${index}`), await dotGitOf(checkout, path)];
    if (dotGit && existsSync(aside)) await rename(aside, dotGit);
  }
  await remove(asideDir(checkout));
}

/** Null if a link leads to the folder: git does not follow one to a submodule, and neither may we. */
export async function dotGitOf({ path: root }: Checkout, path: string): Promise<string | null> {
  const folder = join(root, path);
  return (await realpath(folder).catch(() => null)) === folder ? join(folder, '.git') : null;
}

function asideDir({ gitDir }: Checkout): string {
  return join(gitDir, 'aside');
}

function listFile(checkout: Checkout): string {
  return join(asideDir(checkout), 'paths.json');
}
