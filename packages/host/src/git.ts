import { type ExecFileException, execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface GitOptions {
  /** Settings for this one command. They travel in the environment, so a credential shows in no process list or file. */
  config?: Record<string, string | string[]>;
  env?: Record<string, string>;
  input?: string;
  signal?: AbortSignal;
  /** A command to start git through, such as a sandbox's. */
  through?: string[];
}

export interface GitOutcome {
  ok: boolean;
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
}

export class GitError extends Error {
  override readonly name: string = 'GitError';
}

// A repository that an agent can write must not be able to make our own git commands run its programs.
const ALWAYS = { 'core.hooksPath': '/dev/null', 'core.fsmonitor': 'false', 'core.quotePath': 'false' };

const MAX_OUTPUT_BYTES = 100_000_000;

// Not execa, which takes more time to start a process than most git commands take to run.
const run = promisify(execFile);

const INHERITED =
  /^(?:PATH|HOME|TMPDIR|XDG_CONFIG_HOME|SSL_CERT_\w+|GIT_SSL_\w+|GIT_EXEC_PATH|(?:https?|all|no)_proxy)$/i;

/** The whole environment for a git process: enough to find its helpers, proxy and certificates, and nothing else. */
export function gitEnvironment({ config, env }: GitOptions = {}): Record<string, string | undefined> {
  const settings = Object.entries({ ...ALWAYS, ...config }).flatMap(([key, values]) =>
    [values].flat().map((value) => ({ key, value })),
  );
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    // We read and write refs as files, whatever format the user prefers for new repositories.
    GIT_DEFAULT_REF_FORMAT: 'files',
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(settings.map(({ key }, index) => [`GIT_CONFIG_KEY_${index}`, key])),
    ...Object.fromEntries(settings.map(({ value }, index) => [`GIT_CONFIG_VALUE_${index}`, value])),
    ...env,
  };
}

/** Runs git in `cwd` and reports how it ended, for commands whose failure is an answer. */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitOutcome> {
  const [file = 'git', ...rest] = [...(options.through ?? []), 'git', ...args];
  try {
    const env = gitEnvironment(options);
    const running = run(file, rest, { cwd, env, signal: options.signal, maxBuffer: MAX_OUTPUT_BYTES });
    // Git need not read all of its input.
    running.child.stdin?.on('error', () => {}).end(options.input);
    const { stdout, stderr } = await running;
    return { ok: true, exitCode: 0, stdout: chomp(stdout), stderr: chomp(stderr) };
  } catch (error) {
    const { code, stdout = '', stderr, message } = error as ExecFileException;
    const exitCode = typeof code === 'number' ? code : undefined;
    return { ok: false, exitCode, stdout: chomp(stdout), stderr: chomp(stderr || message) };
  }
}

function chomp(output: string): string {
  return output.replace(/\r?\n$/, '');
}

/** Runs git in `cwd` and returns its output, less the final newline. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(cwd, args, options);
  if (!ok) throw new GitError(`git ${args[0]} failed: ${stderr.trim()}`);
  return stdout;
}
