import type { ControllerRouter } from '@nightcrew/controller/router-type';
import { TRPCClientError, type TRPCLink } from '@trpc/client';
import { observable } from '@trpc/server/observable';
import { extendVisit } from '../offline/device.ts';

const LONGEST_OPENING_MS = 15_000;
const NO_ANSWER = 'The connection to the controller broke before it answered.';

/** A socket for networks that go silent, where a browser's own takes minutes to give up. */
export class WatchfulSocket extends WebSocket {
  constructor(url: string | URL) {
    super(url);
    // A connection can be dead long before that is noticed, so the data's age counts from the last message.
    this.addEventListener('message', extendVisit);
    setTimeout(() => this.readyState === WebSocket.CONNECTING && this.close(), LONGEST_OPENING_MS);
  }

  /** tRPC closes a socket that misses a ping, and then waits for `close`, which a browser holds back for the peer's reply. */
  override close(code?: number, reason?: string): void {
    const wasOpen = this.readyState === WebSocket.OPEN;
    super.close(code, reason);
    if (wasOpen) this.dispatchEvent(new CloseEvent('close'));
  }
}

/** Whether a call failed for want of an answer, and so may have been carried out. */
export function isUnanswered(error: unknown): boolean {
  return error instanceof TRPCClientError && !error.data;
}

/** Gives such a failure words. tRPC's own are "Unknown error". */
export const unansweredLink: TRPCLink<ControllerRouter> =
  () =>
  ({ op, next }) =>
    observable((observer) =>
      next(op).subscribe({
        ...observer,
        error(error) {
          const words =
            op.type === 'mutation' ? `${NO_ANSWER} This may have been done: look before you repeat it.` : NO_ANSWER;
          observer.error(isUnanswered(error) ? new TRPCClientError(words, { cause: error }) : error);
        },
      }),
    );
