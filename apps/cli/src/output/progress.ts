import { duration, oneLine } from './text.ts';

/** Only one line can be taken back, so a long one must not run on to the next. */
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h'];
const NOTE = '[nightcrew] ';
const DETAIL_CHARACTERS = 50;

export type Progress = (step: string, detail?: string) => void;

/** Shows on stderr what `work` is doing: on one line that changes in a terminal, and as occasional lines in a log. */
export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  const { stderr } = process;
  const started = performance.now();
  let current = { step: '', detail: '' };
  const show = (): void => {
    if (!current.step) return;
    const line = `${current.step}… ${[current.detail, duration(performance.now() - started)].filter(Boolean).join(', ')}`;
    stderr.write(stderr.isTTY ? `\r\x1b[K${NO_WRAP}${line}${WRAP}` : `${line}\n`);
  };
  const timer = setInterval(show, stderr.isTTY ? 200 : 5000);
  try {
    return await work((step, detail = '') => {
      const isNew = step !== current.step;
      current = { step, detail };
      if (isNew) show();
    });
  } finally {
    clearInterval(timer);
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  }
}

/** Turns a job's log into progress: the worker's notes stay on the screen, and of the rest only the latest line shows. */
export function followLog(step: string, progress: Progress): (text: string) => void {
  const { stderr } = process;
  return (text) => {
    for (const line of text
      .split(/[\r\n]/)
      .map(oneLine)
      .filter(Boolean)) {
      const isNote = line.startsWith(NOTE);
      if (isNote) stderr.write(`${stderr.isTTY ? '\r\x1b[K' : ''}${line.slice(NOTE.length)}\n`);
      progress(step, isNote ? '' : line.slice(0, DETAIL_CHARACTERS));
    }
  };
}
