import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Checkout, splitNul } from './checkout.ts';

/** An ignored folder with more entries than this holds dependencies or a build, not something written by hand. */
const MOST_ENTRIES = 40;

/** The options of `git ls-files` by which it ignores what the job's own git does. */
export function ignoreOptions({ excludesFile }: Checkout): string[] {
  return ['--exclude-standard', ...(existsSync(excludesFile) ? [`--exclude-from=${excludesFile}`] : [])];
}

/** The files that git ignores, less those in large folders and in caches. Only between programs. */
export async function ignoredFiles(checkout: Checkout): Promise<string[]> {
  const flags = ['-z', '--others', '--ignored', '--directory', ...ignoreOptions(checkout)];
  const entries = splitNul(await checkout.git(['ls-files', ...flags]));
  const lists = entries.map((entry) => (entry.endsWith('/') ? filesIn(checkout.path, entry) : [entry]));
  return [...new Set((await Promise.all(lists)).flat())];
}

async function filesIn(root: string, top: string): Promise<string[]> {
  const [folders, files]: [string[], string[]] = [[top], []];
  for (const folder of folders) {
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
    for (const entry of entries) (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    if (folders.length + files.length > MOST_ENTRIES || entries.some(({ name }) => name === 'CACHEDIR.TAG')) return [];
  }
  return files;
}
