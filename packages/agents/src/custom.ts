import { rm } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { readGuarded } from '@nightcrew/host';
import { type AgentConfig, type CheckedResult, LIMITS, messageOf, NO_USAGE, type Stage } from '@nightcrew/protocol';
import { requestEnvironment, secretsIn } from './environment.ts';
import { findExecutable, notFound } from './executable.ts';
import { badResult, endingFailure, succeeded } from './failures.ts';
import { Inbox, withMessages } from './inbox.ts';
import { Tail } from './process/output.ts';
import { type Progress, supervise } from './process/supervise.ts';
import { checkResultText, TOO_LARGE } from './result.ts';
import { pathFolders } from './sandbox/machine.ts';
import type { Agent, AgentEnding, AgentRequest } from './types.ts';
import type { Environment } from './variables.ts';

/** An agent that is any command: the prompt goes to its stdin, and it writes its result to a file. */
export function createCustomAgent(name: string, config: AgentConfig, base: Environment): Agent {
  const [file = '', ...args] = [...(config.command ?? []), ...config.args];
  const env = { ...base, ...config.env };
  const vendor = config.vendor ?? name;
  // A relative path is found in the worktree, which does not exist yet.
  const installed = async (): Promise<boolean> => /^[^/]+\//.test(file) || (await findExecutable(file, env)) !== null;

  /** It keeps no conversation, so a message stops it, and it starts again with the prompt and all that was said. */
  async function run(request: AgentRequest): Promise<AgentEnding> {
    const { inbox = new Inbox() } = request;
    for (const clock = { remainingMs: request.timeoutMs }; ; ) {
      inbox.take();
      const prompt = withMessages(request.prompt, inbox.arrived);
      const { signal, close } = inbox.interruption(request.signal);
      const ending = await runOnce({ ...request, prompt, signal }, clock).finally(close);
      if (request.signal.aborted || ending.kind === 'failure' || inbox.waiting.length === 0) return ending;
    }
  }

  async function runOnce(request: AgentRequest, clock: { remainingMs: number }): Promise<AgentEnding> {
    const resultFile = join(request.scratchDir, 'result.json');
    await rm(resultFile, { force: true, recursive: true });
    const tail = new Tail();
    const named = [(await findExecutable(file, env)) ?? file, ...args].filter((word) => isAbsolute(word));
    const { ending, elapsedMs } = await supervise({
      ...request,
      file,
      args,
      env: { ...requestEnvironment(env, request), NIGHTCREW_RESULT_FILE: resultFile },
      sandbox: request.sandbox?.with({ programs: [...named, ...pathFolders(env)] }),
      input: request.prompt,
      timeoutMs: clock.remainingMs,
      onOutput(text) {
        tail.add(text);
        request.onLog(text);
      },
      progress: async () => progressOf(await readResult(request.stage, resultFile)),
    });
    clock.remainingMs -= elapsedMs;
    if (ending.kind === 'aborted') return ending;
    if (!succeeded(ending)) return { kind: 'failure', failure: endingFailure(name, ending, request, tail.text) };
    const checked = await readResult(request.stage, resultFile);
    if ('result' in checked) return { kind: 'result', result: checked.result };
    return { kind: 'failure', failure: { ...badResult(name, checked.problem), output: tail.text } };
  }

  return {
    name,
    vendor,
    secrets: secretsIn(env),
    installed,
    async probe() {
      const problem = `${notFound(file)} Install it, or correct worker.agents.${name}.command.`;
      return { name, vendor, account: config.account ?? name, problem: (await installed()) ? null : problem };
    },
    run: async (request) => ({ ...(await run(request)), usage: NO_USAGE, conversation: null }),
  };
}

function progressOf(checked: CheckedResult): Progress {
  if ('result' in checked) return 'done';
  return checked.problem === TOO_LARGE ? 'hopeless' : 'working';
}

async function readResult(stage: Stage, path: string): Promise<CheckedResult> {
  try {
    const bytes = await readGuarded(dirname(path), path, LIMITS.resultBytes + 1);
    if (!bytes) return { problem: 'It must write JSON to the file that NIGHTCREW_RESULT_FILE names.' };
    if (bytes.length > LIMITS.resultBytes) return { problem: TOO_LARGE };
    return checkResultText(stage, new TextDecoder().decode(bytes));
  } catch (error) {
    return { problem: `Its result file cannot be read: ${messageOf(error)}` };
  }
}
