import type { Address } from './address.ts';
import { Codes } from './codes.ts';

/** The ways in that the controller hands out. */
export class Invitations {
  readonly pairing = new Codes('pairing code', 'nightcrew pair');
  readonly signIn = new Codes('sign-in link', 'nightcrew open');
  readonly #takeovers = new Map<number, Codes>();

  /** `address` says where other machines reach the controller just now. */
  constructor(private readonly address: () => Address) {}

  pair(uses: number): { url: string; code: string; command: string; expiresAt: string } {
    const { url, exposed } = this.address();
    const { code, expiresAt } = this.pairing.issue(uses);
    const command = `nightcrew worker join ${url} --code ${code}${exposed ? ' --allow-plain-http' : ''}`;
    return { url, code, command, expiresAt };
  }

  /** Each item has its own codes, so that one opens no other. */
  takeover(itemId: number): Codes {
    const codes = this.#takeovers.get(itemId) ?? new Codes('take-over code', 'nightcrew takeover ITEM --invite');
    this.#takeovers.set(itemId, codes);
    return codes;
  }

  signInLink(): string {
    return `${this.address().url}/#signin=${this.signIn.issue().code}`;
  }
}
