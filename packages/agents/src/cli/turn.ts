import type { CheckedResult, Failure } from '@nightcrew/protocol';
import { requestEnvironment } from '../environment.ts';
import { endingFailure, succeeded } from '../failures.ts';
import { Tail } from '../process/output.ts';
import { type Ending, supervise } from '../process/supervise.ts';
import { TOO_LARGE } from '../result.ts';
import type { AgentRequest } from '../types.ts';
import type { Cli, Driver, Turn } from './driver.ts';
import { openInput } from './input.ts';
import type { Meter } from './meter.ts';
import { createStreams, type Leftovers } from './streams.ts';
import { createTranscript } from './transcript.ts';
import { classify, troubleFailure } from './trouble.ts';
import { TurnState } from './turn-state.ts';

/** One run of a built-in agent, which may take several turns. */
export interface Run {
  name: string;
  driver: Driver;
  cli: Cli;
  file: string;
  request: AgentRequest;
  meter: Meter;
  /** What is left of the request's time. */
  remainingMs: number;
  /** After a refused login: whether there is a new one to try. */
  recoverLogin(): Promise<boolean>;
}

export type TurnEnding =
  | { kind: 'answered'; checked: CheckedResult }
  | { kind: 'failure'; failure: Failure; worked?: boolean }
  | { kind: 'unknown-conversation' }
  /** Stopped for a message. Unless the model has `worked`, the CLI may not have stored what it was told. */
  | { kind: 'interrupted'; worked: boolean }
  | { kind: 'aborted' };

interface Heard extends Leftovers {
  state: TurnState;
}

/** Starts the CLI once, gives it `text` and follows it to its end. */
export async function runTurn(run: Run, turn: Turn, text: string): Promise<TurnEnding> {
  const { driver, cli, request } = run;
  const { args, env } = await driver.invocation(turn, cli);
  const heard: Heard = { state: new TurnState(), output: new Tail(), droppedLine: false };
  const transcript = createTranscript(request.onLog);
  const input = openInput(run, turn, `${text}\n\n${driver.handBack}\n`, heard.state);
  const streams = createStreams(driver, heard, (event) => {
    heard.state.add(event);
    input.add(event);
    run.meter.add(event);
    transcript.add(event);
  });
  const { ending, elapsedMs } = await supervise({
    ...request,
    file: run.file,
    args,
    env: { ...requestEnvironment(cli.env, request), ...env },
    input: input.data,
    signal: input.signal,
    timeoutMs: run.remainingMs,
    stopSignal: driver.stopSignal,
    onOutput: (chunk, stream) => streams[stream].add(chunk),
    progress: () => heard.state.progress,
  });
  streams.stdout.flush();
  streams.stderr.flush();
  input.close();
  transcript.end();
  run.remainingMs -= elapsedMs;
  if (ending.kind === 'aborted' && !request.signal.aborted) return { kind: 'interrupted', worked: heard.state.worked };
  const judged = judge(run, turn, ending, heard);
  return judged.kind === 'failure' ? { ...judged, worked: heard.state.worked } : judged;
}

function judge({ name, driver, request }: Run, turn: Turn, ending: Ending, heard: Heard): TurnEnding {
  if (ending.kind === 'aborted') return ending;
  const { state } = heard;
  const output = heard.output.text;
  const refusal = `${state.failed?.message ?? ''}\n${output}`;
  if (turn.resume && !state.worked && !state.finished && driver.unknownConversation.test(refusal)) {
    return { kind: 'unknown-conversation' };
  }
  const outOfTime = ending.kind === 'timeout' || ending.kind === 'stall';
  const status = ending.kind === 'exited' ? driver.exitStatuses?.[ending.code ?? 0] : undefined;
  const trouble = outOfTime ? state.retrying : state.failed;
  if (trouble) return { kind: 'failure', failure: troubleFailure(name, driver.howToLogIn, { status, ...trouble }) };
  const unfinished = { problem: heard.droppedLine ? TOO_LARGE : 'It stopped before the end of its turn.' };
  const checked = state.finished ? state.result(request.stage, request.prompt) : unfinished;
  // A CLI may exit with an error just because the result was wrong. A good result and a bad exit is a crash.
  if (succeeded(ending) || (state.finished && 'problem' in checked)) return { kind: 'answered', checked };
  const lastWords = { status, message: output.trim().split('\n').slice(-5).join('\n') };
  const explained = !outOfTime && classify(lastWords) !== 'crash';
  const failure = explained
    ? troubleFailure(name, driver.howToLogIn, lastWords)
    : endingFailure(name, ending, request, output);
  return { kind: 'failure', failure };
}
