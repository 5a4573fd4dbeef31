import { type Inlet, openInlet } from '@nightcrew/agents';
import { sleep } from '@nightcrew/host';
import type { Failure, PreviewReport } from '@nightcrew/protocol';
import type { Runner } from '../runner.ts';

const PROBE_MS = 200;
const HINT_AFTER_MS = 20_000;

export interface Server {
  command: string;
  note(text: string): void;
  onListening(inlet: Inlet, listening: NonNullable<PreviewReport['listening']>): void;
}

/** Runs the repository's `preview` until it is stopped, when this throws. Any other end is a failure. */
export async function serve(runner: Runner, { command, note, onListening }: Server): Promise<Failure> {
  const { port } = runner;
  const inlet = await openInlet(runner.sandbox, port);
  const ended = new AbortController();
  const hint = setTimeout(note, HINT_AFTER_MS, `Nothing listens on port ${port} yet. The app must use $PORT.`);
  void untilListening(inlet, ended.signal).then(async () => {
    clearTimeout(hint);
    const exposed = !ended.signal.aborted && (await inlet.isExposed());
    if (!ended.signal.aborted) onListening(inlet, { port, exposed });
  });
  try {
    const failure = await runner.runCommand('preview', command, { env: { HOST: '127.0.0.1' }, sandbox: inlet.sandbox });
    const message = `The repository's preview command, \`${command}\`, ended. It must keep running, in the foreground, and serve on $PORT.`;
    return failure ?? { kind: 'setup', message };
  } finally {
    clearTimeout(hint);
    ended.abort();
    await inlet.close();
  }
}

async function untilListening(inlet: Inlet, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const socket = await inlet.connect().catch(() => null);
    if (socket) return void socket.destroy();
    await sleep(PROBE_MS, signal);
  }
}
