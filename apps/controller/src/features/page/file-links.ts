import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { HOUR_MS } from '@nightcrew/protocol';

/**
 * An image element sends no token, so a file's address is its own permission. It is given only to those who may view,
 * and lasts until the end of the next hour, or until the controller restarts.
 */
export class FileLinks {
  readonly #key = randomBytes(32);

  constructor(private readonly now: () => number = Date.now) {}

  to({ id, name }: { id: number; name: string }): string {
    return `/files/${id}/${this.#signature(id, 0)}/${encodeURIComponent(name)}`;
  }

  admits(id: number, signature: string): boolean {
    const given = Buffer.from(signature);
    return [0, 1]
      .map((hoursAgo) => Buffer.from(this.#signature(id, hoursAgo)))
      .some((valid) => valid.length === given.length && timingSafeEqual(valid, given));
  }

  #signature(id: number, hoursAgo: number): string {
    const hour = Math.floor(this.now() / HOUR_MS) - hoursAgo;
    return createHmac('sha256', this.#key).update(`${id} ${hour}`).digest('base64url');
  }
}
