import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

interface LiveCopy {
  path: string;
  update(): Promise<void>;
  remove(): Promise<void>;
}

/** A file of JSON that changes in place, since a mount does not follow a rename. A null from `read` leaves it as it is. */
export async function openLiveCopy(read: () => Promise<string | null>): Promise<LiveCopy> {
  const folder = await mkdtemp(join(tmpdir(), 'nightcrew-login-'));
  const path = join(folder, 'login.json');
  const file = await open(path, 'wx', 0o600);
  let [text, length] = ['', 0];
  let updating = Promise.resolve();
  async function write(): Promise<void> {
    const next = await read();
    if (next === null || next === text) return;
    // Padded, not truncated, so that a reader always finds it whole.
    length = Math.max(length, Buffer.byteLength(next));
    await file.write(next + ' '.repeat(length - Buffer.byteLength(next)), 0);
    text = next;
  }
  const update = (): Promise<void> => {
    updating = updating.then(write, write);
    return updating;
  };
  const remove = (): Promise<void> => file.close().finally(() => rm(folder, { recursive: true, force: true }));
  await update().catch((error) => remove().then(() => Promise.reject(error)));
  return { path, update, remove };
}
