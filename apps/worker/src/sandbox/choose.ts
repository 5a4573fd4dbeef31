import { homedir } from 'node:os';
import { expandHome, probeSandbox, type Rule, Sandbox } from '@nightcrew/agents';
import { type SandboxStatus, UsageError, type WorkerConfig } from '@nightcrew/protocol';

export interface Chosen {
  sandbox: Sandbox | null;
  status: SandboxStatus;
}

/** The machine's sandbox with the paths that the configuration opens to every job. */
export function withWritable(sandbox: Sandbox, paths: string[], env: NodeJS.ProcessEnv): Sandbox {
  const expanded = paths.map((path) => expandHome(path, env.HOME ?? homedir()));
  return sandbox.with({ rules: expanded.map((path): Rule => ({ path, access: 'write', create: true })) });
}

/** Throws if the configuration needs a sandbox that this machine cannot give. `own` folders are hidden in it. */
export async function chooseSandbox(config: WorkerConfig, env: NodeJS.ProcessEnv, own: string[]): Promise<Chosen> {
  if (config.sandbox === 'off') return { sandbox: null, status: { kind: 'off', problem: null } };
  const found = await probeSandbox(env, own);
  if (found instanceof Sandbox) return { sandbox: found, status: { kind: found.tool, problem: null } };
  if (config.sandbox === 'required') throw new UsageError(`worker.sandbox is "required", but ${found.problem}`);
  if (config.sandboxHosts) throw new UsageError(`worker.sandboxHosts needs the sandbox, but ${found.problem}`);
  return { sandbox: null, status: { kind: 'unavailable', problem: found.problem } };
}
