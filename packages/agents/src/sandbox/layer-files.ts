import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { hasAttribute, removeAttribute } from '@nightcrew/host';
import { execa } from 'execa';
import type { Link } from './survey.ts';

// What jobs wrote to /home/ada/x is kept in UPPER/home/ada/x. Jobs decide what is there, so no link in it is followed.

/** Marks a folder that was removed and made again, and so shows nothing of the user's. */
const OPAQUE = 'user.overlay.opaque';

/** Also where Go or the kernel has made folders that their owner may not change. */
export async function removeTree(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove().catch(() => execa('/bin/chmod', ['-R', 'u+rwX', path], { reject: false }).then(remove));
}

/** The first thing in `upper`, at `path` or on the way to it, that is no folder. */
export function obstacleTo(upper: string, path: string): string | undefined {
  for (const step of stepsTo(path)) {
    const found = look(join(upper, step));
    if (!found?.isDirectory()) return found && step;
  }
  return undefined;
}

/** What in `upper` takes the place of one of the user's links. */
export function obstacleToLink(upper: string, { path, target }: Link): string | undefined {
  const before = obstacleTo(upper, dirname(path));
  if (before || !look(join(upper, path))) return before;
  return look(join(upper, path))?.isSymbolicLink() && readlinkSync(join(upper, path)) === target ? undefined : path;
}

/** Makes the way to `path` plain folders, through which the user's own show. Only for a layer that is not mounted. */
export async function clearWayTo(upper: string, path: string): Promise<void> {
  for (const step of stepsTo(path)) {
    const mine = join(upper, step);
    const found = look(mine);
    if (!found) return;
    if (!found.isDirectory()) return removeTree(mine);
    if (await isOpaque(mine)) await removeAttribute(mine, OPAQUE).catch(() => removeTree(mine));
  }
}

/** Leaves nothing in `upper` at `path`, nor in the way of it. Only for a layer that is not mounted. */
export async function forget(upper: string, path: string): Promise<void> {
  await clearWayTo(upper, path);
  if (look(join(upper, path))) await removeTree(join(upper, path));
}

export async function makeFolder(upper: string, path: string): Promise<string> {
  await clearWayTo(upper, path);
  await mkdir(join(upper, path), { recursive: true, mode: 0o700 });
  return join(upper, path);
}

/**
 * Forgets what jobs did to each file in `folder` that the user has changed since, so that an updated tool or setting
 * shows. It reads only the folders that both have. Only for a layer that is not mounted.
 */
export async function yieldToUser(upper: string, folder: string, skipped: string[]): Promise<void> {
  const names = await readdir(join(upper, folder)).catch(() => []);
  const yieldAt = async (path: string): Promise<void> => {
    const theirs = skipped.includes(path) ? undefined : look(path);
    const mine = theirs && look(join(upper, path));
    if (!theirs || !mine) return;
    const merges = mine.isDirectory() && theirs.isDirectory() && !(await isOpaque(join(upper, path)));
    if (merges) await yieldToUser(upper, path, skipped);
    else if (changedAt(theirs) > mine.ctimeMs) await removeTree(join(upper, path));
  };
  for (const name of names) await yieldAt(join(folder, name));
}

/** A package manager links to the files of its store, which alters their ctime and nothing else. */
function changedAt({ nlink, ctimeMs, mtimeMs, birthtimeMs }: Stats): number {
  return nlink > 1 && birthtimeMs ? Math.max(mtimeMs, birthtimeMs) : ctimeMs;
}

function isOpaque(folder: string): Promise<boolean> {
  return hasAttribute(folder, OPAQUE).catch(() => true);
}

function stepsTo(path: string): string[] {
  const parts = path.split(sep);
  return parts.slice(1).map((_, index) => parts.slice(0, index + 2).join(sep));
}

/** There are thousands of these at a job's start, and a trip through the thread pool costs more than the call. */
function look(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
