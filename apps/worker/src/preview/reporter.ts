import { type Loop, sleep, startLoop } from '@nightcrew/host';
import { clip, HOUR_MS, PREVIEW_LOG_CHARACTERS, type PreviewReport } from '@nightcrew/protocol';

type Report = Omit<PreviewReport, 'id'>;

const INTERVAL_MS = 250;

/** Sends a preview's output and news in order, a few times a second at most, however much the app prints. */
export class Reporter {
  readonly #send: (report: Report) => Promise<unknown>;
  readonly #onError: (error: unknown) => void;
  readonly #loop: Loop;
  #unsent: Report | null = null;

  constructor(send: (report: Report) => Promise<unknown>, onError: (error: unknown) => void) {
    this.#send = send;
    this.#onError = onError;
    this.#loop = startLoop(async (stopped) => {
      await this.#flush();
      await sleep(INTERVAL_MS, stopped);
      return HOUR_MS;
    }, onError);
  }

  readonly write = (text: string): void =>
    this.tell({ log: ((this.#unsent?.log ?? '') + text).slice(-PREVIEW_LOG_CHARACTERS) });

  tell({ failure, ...news }: Partial<Report>): void {
    const ending = failure && { failure: clip(failure, PREVIEW_LOG_CHARACTERS) };
    this.#unsent = { log: '', ...this.#unsent, ...news, ...ending };
    this.#loop.wake();
  }

  async end(): Promise<void> {
    await this.#loop.stop();
    await this.#flush().catch(this.#onError);
  }

  async #flush(): Promise<void> {
    const report = this.#unsent;
    this.#unsent = null;
    if (report) await this.#send(report);
  }
}
