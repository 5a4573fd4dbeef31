import { createHash } from 'node:crypto';
import { tmpdir, userInfo } from 'node:os';
import { type AgentConfig, type AgentStatus, LIMITS } from '@nightcrew/protocol';
import { secretsIn } from '../environment.ts';
import { findExecutable, notFound } from '../executable.ts';
import { succeeded } from '../failures.ts';
import { type Program, supervise } from '../process/supervise.ts';
import { pathFolders } from '../sandbox/machine.ts';
import { rulesFor } from '../sandbox/policy.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Agent, AgentRequest, AgentRun } from '../types.ts';
import type { Environment } from '../variables.ts';
import { exportConversation, importConversation } from './archive.ts';
import type { Cli, Driver, Login } from './driver.ts';
import { Meter } from './meter.ts';
import { converse } from './run.ts';

const ASK_TIMEOUT_MS = 60_000;

export function createCliAgent(name: string, config: AgentConfig, driver: Driver, base: Environment): Agent {
  const env = { ...base, ...config.env };
  const vendor = config.vendor ?? driver.vendor;
  const executable = config.executable ?? driver.executable;
  const missing = `${notFound(executable)} ${driver.howToInstall}, or set worker.agents.${name}.executable.`;
  const cli: Cli = {
    env,
    home: env.HOME ?? userInfo().homedir,
    args: config.args,
    ask: (args, cwd = tmpdir()) => ask({ file: executable, args, cwd, env }),
  };

  async function admit(sandbox: Sandbox | undefined, cwd: string): Promise<Sandbox | undefined> {
    if (!sandbox) return undefined;
    const file = await findExecutable(executable, env);
    return sandbox.with(driver.needs(cli, cwd)).with({ programs: [...(file ? [file] : []), ...pathFolders(env)] });
  }

  /** A CLI that is asked about a conversation may load what the agent wrote in the checkout. */
  function cliIn(outer: Sandbox | undefined): Cli {
    const askThere: Cli['ask'] = async (args, cwd = tmpdir(), readable = []) => {
      const sandbox = (await admit(outer, cwd))?.with({ rules: rulesFor('read', readable) });
      return ask({ file: executable, args, cwd, env, sandbox });
    };
    return { ...cli, ask: askThere };
  }

  async function probe(): Promise<AgentStatus> {
    if (!(await findExecutable(executable, env))) return { name, vendor, account: name, problem: missing };
    const { ready, identity } = await driver.login(cli).catch((): Login => ({ ready: true }));
    const account = config.account ?? (identity ? `${driver.name}-${fingerprint(identity)}` : name);
    return { name, vendor, account, problem: ready ? null : `${name} is not logged in. ${driver.howToLogIn}` };
  }

  async function run(given: AgentRequest): Promise<AgentRun> {
    const unwritable = rulesFor('read', given.access === 'review' ? [given.cwd] : []);
    const request = { ...given, sandbox: (await admit(given.sandbox, given.cwd))?.with({ rules: unwritable }) };
    const meter = new Meter(request);
    const file = await findExecutable(executable, env);
    const model = request.model ?? config.model ?? null;
    const ending = file
      ? await converse({ name, driver, cli, file, request, meter, remainingMs: request.timeoutMs }, model)
      : ({ kind: 'failure', failure: { kind: 'setup', message: missing } } as const);
    return { ...ending, usage: meter.usage, conversation: meter.conversation };
  }

  const { store } = driver;
  const installed = async (): Promise<boolean> => (await findExecutable(executable, env)) !== null;
  const interactive: Agent['interactive'] = async (conversation, cwd) => {
    const file = await findExecutable(executable, env);
    if (!file) return null;
    return {
      file,
      args: await driver.interactiveArgs({ cwd, resume: conversation?.id ?? null }, cli),
      env: config.env,
    };
  };
  const agent: Agent = { name, vendor, secrets: secretsIn(env), installed, probe, run, interactive };
  if (!store) return agent;
  const home = { driver: driver.name, store };
  return {
    ...agent,
    exportConversation: (conversation, cwd, sandbox) =>
      exportConversation({ ...home, cli: cliIn(sandbox) }, conversation, cwd),
    importConversation: (bytes, cwd, sandbox) => importConversation({ ...home, cli: cliIn(sandbox) }, bytes, cwd),
  };
}

function fingerprint(identity: string): string {
  return createHash('sha256').update(`nightcrew account ${identity}`).digest('hex').slice(0, 12);
}

async function ask(program: Pick<Program, 'file' | 'args' | 'cwd' | 'env' | 'sandbox'>): ReturnType<Cli['ask']> {
  const output = { stdout: '', stderr: '' };
  const tooLong = (): boolean => output.stdout.length + output.stderr.length > LIMITS.conversationBytes;
  const { ending } = await supervise({
    ...program,
    input: '',
    mark: 'question',
    timeoutMs: ASK_TIMEOUT_MS,
    onOutput(text, stream) {
      if (!tooLong()) output[stream] += text;
    },
  });
  return { ok: succeeded(ending) && !tooLong(), ...output };
}
