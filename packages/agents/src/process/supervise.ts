import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Duplex, Readable } from 'node:stream';
import { atMost, Bell } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Clock } from '../types.ts';
import type { Environment } from '../variables.ts';
import { Family } from './family.ts';
import { startStopwatch } from './stopwatch.ts';

const TICK_MS = 100;
/** How long a program may go on after giving its result. */
const LINGER_MS = 10_000;
const STOP_WAIT_MS = 3000;
const PIPE_WAIT_MS = 2000;

/** `done` lets the program exit by itself for a while; `hopeless` stops it at once. */
export type Progress = 'working' | 'done' | 'hopeless';

export interface Program {
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
  /** A stream keeps the program's input open until it ends. */
  input: string | Readable;
  mark: string;
  timeoutMs: number;
  silenceMs?: number;
  signal?: AbortSignal;
  clock?: Clock;
  sandbox?: Sandbox;
  /** What asks it to wind up. Default: SIGTERM. */
  stopSignal?: NodeJS.Signals;
  onOutput(text: string, stream: 'stdout' | 'stderr'): void;
  progress?(): Progress | Promise<Progress>;
}

export type Ending =
  | { kind: 'exited'; code: number | null; signal: NodeJS.Signals | null }
  | { kind: 'unstartable'; reason: string }
  /** Because of what `progress` said. */
  | { kind: 'dismissed' }
  | { kind: 'aborted' }
  | { kind: 'timeout' }
  | { kind: 'stall' };

export interface Supervision {
  ending: Ending;
  elapsedMs: number;
}

/** Runs a program until it exits or has to be stopped, and returns once all that it started has ended. */
export async function supervise(program: Program): Promise<Supervision> {
  if (program.signal?.aborted) return { ending: { kind: 'aborted' }, elapsedMs: 0 };
  const family = new Family(program.mark);
  let child: ChildProcessWithoutNullStreams;
  try {
    const variables = { ...program.env, PWD: program.cwd, ...family.env };
    const entrance = await program.sandbox?.entrance(program.cwd, variables);
    const [file = program.file, ...args] = [...(entrance?.command ?? []), program.file, ...program.args];
    const env = { ...(entrance?.env ?? variables), ...family.env };
    const stdio = Array<'pipe'>(entrance?.handOver ? 4 : 3).fill('pipe');
    child = spawn(file, args, { cwd: program.cwd, env, stdio, detached: true });
    await once(child, 'spawn');
    (child.stdio[3] as Duplex | undefined)
      ?.on('error', () => {})
      .end(entrance?.handOver)
      .resume();
  } catch (error) {
    return { ending: { kind: 'unstartable', reason: messageOf(error) }, elapsedMs: 0 };
  }
  family.beganWith(child.pid);
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const drained = new Promise((resolve) => child.once('close', resolve));
  // A program need not read its input.
  child.stdin.on('error', () => {});
  if (typeof program.input === 'string') child.stdin.end(program.input);
  else program.input.pipe(child.stdin);
  try {
    return await watch(child, program);
  } finally {
    if (isRunning(child)) {
      await family.survey();
      // Bubblewrap passes no signal on: it would die of it, and take the program along.
      const confined = program.sandbox?.tool === 'bubblewrap' && (await family.signalConfined(program.stopSignal));
      if (!confined) child.kill(program.stopSignal);
      await atMost(STOP_WAIT_MS, exited);
    }
    await family.end();
    // A process that escaped may hold the pipes open for ever.
    await atMost(PIPE_WAIT_MS, drained);
    for (const pipe of child.stdio) pipe?.destroy();
  }
}

async function watch(child: ChildProcessWithoutNullStreams, program: Program): Promise<Supervision> {
  const elapsed = startStopwatch(program.clock);
  const bell = new Bell();
  let heard = false;
  let heardAt = 0;
  let workingAt = 0;
  child.once('exit', bell.ring);
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      heard = true;
      program.onOutput(text, stream);
    });
  }

  const judge = (progress: Progress, now: number): Ending | null => {
    if (program.signal?.aborted) return { kind: 'aborted' };
    if (!isRunning(child)) return { kind: 'exited', code: child.exitCode, signal: child.signalCode };
    if (progress === 'hopeless') return { kind: 'dismissed' };
    if (progress === 'done') return now - workingAt > LINGER_MS ? { kind: 'dismissed' } : null;
    if (now > program.timeoutMs) return { kind: 'timeout' };
    return now - heardAt > (program.silenceMs ?? Infinity) ? { kind: 'stall' } : null;
  };

  for (;;) {
    await bell.wait(TICK_MS, program.signal);
    const progress = (await program.progress?.()) ?? 'working';
    const elapsedMs = elapsed();
    if (heard) heardAt = elapsedMs;
    if (progress === 'working') workingAt = elapsedMs;
    heard = false;
    const ending = judge(progress, elapsedMs);
    if (ending) return { ending, elapsedMs };
  }
}

function isRunning(child: ChildProcessWithoutNullStreams): boolean {
  return child.exitCode === null && child.signalCode === null;
}
