import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** Joins two connections until both have ended or either breaks, and then closes both. Never rejects. */
export async function splice(near: Duplex, far: Duplex): Promise<void> {
  await pipeline(near, far, near).catch(() => {});
  near.destroy();
  far.destroy();
}
