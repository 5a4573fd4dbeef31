import { createHash } from 'node:crypto';
import { lstatSync, type Stats } from 'node:fs';
import { constants, open, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { Checkout } from './checkout.ts';

/** Null for a missing file, also where a file has taken the place of its folder. */
export function statIn({ path: root }: Checkout, path: string): Stats | null {
  try {
    return lstatSync(join(root, path));
  } catch {
    return null;
  }
}

/** The id that git gives the very bytes of a file in the checkout, with no filter. Empty if there is no such file. */
export async function blobIn(checkout: Checkout, path: string): Promise<string> {
  const file = join(checkout.path, path);
  const hash = createHash(await checkout.cache.objectFormat());
  if (statIn(checkout, path)?.isSymbolicLink()) {
    const target = await readlink(file, 'buffer');
    return hash.update(`blob ${target.length}\0`).update(target).digest('hex');
  }
  // An agent at work could put a link or a pipe there at any moment.
  const handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => null);
  try {
    const found = await handle?.stat();
    if (!handle || !found?.isFile()) return '';
    hash.update(`blob ${found.size}\0`);
    for await (const chunk of handle.createReadStream({ autoClose: false })) hash.update(chunk);
    return hash.digest('hex');
  } finally {
    await handle?.close();
  }
}
