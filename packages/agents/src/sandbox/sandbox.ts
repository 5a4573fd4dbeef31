import { userInfo } from 'node:os';
import { clip, messageOf } from '@nightcrew/protocol';
import { findExecutable } from '../executable.ts';
import type { Environment } from '../types.ts';
import { bubblewrapArgs, mountFolders, variableArgs } from './bubblewrap.ts';
import { findAgentPrograms, machinePolicy } from './machine.ts';
import { extend, type Policy } from './policy.ts';
import { seatbeltNeeds, seatbeltProfile } from './seatbelt.ts';
import { survey } from './survey.ts';
import { runTrial } from './trial.ts';

type Tool = 'bubblewrap' | 'seatbelt';

/** How to start a program confined. */
export interface Entrance {
  /** Goes before the program and its arguments. */
  command: [string, ...string[]];
  /** The environment of that command. */
  env: Environment;
  /** To be written to its descriptor 3. */
  handOver?: string;
}

/** A policy, and the tool that enforces it on this machine. */
export class Sandbox {
  readonly tool: Tool;
  readonly file: string;
  readonly policy: Policy;

  constructor(tool: Tool, file: string, policy: Policy) {
    this.tool = tool;
    this.file = file;
    this.policy = policy;
  }

  with(more: Partial<Policy>): Sandbox {
    return new Sandbox(this.tool, this.file, extend(this.policy, more));
  }

  /**
   * Good for one start: it depends on which files exist. The program's `variables` take effect only once it is confined,
   * since one such as LD_PRELOAD would run code in bubblewrap itself.
   */
  async entrance(cwd: string, variables?: Environment): Promise<Entrance> {
    const { network, layer } = this.policy;
    const env = { ...variables, ...this.policy.env };
    const layout = await survey(this.policy);
    if (this.tool === 'seatbelt') return { command: [this.file, '-p', seatbeltProfile(layout, network)], env };
    await layer?.check(mountFolders(layout));
    const [file, ...before] = [...(layer?.enter() ?? []), this.file];
    const args = bubblewrapArgs(layout, network, cwd);
    if (!variables) return { command: [file, ...before, ...args], env };
    return { command: [file, ...before, '--args', '3', ...args], env: {}, handOver: variableArgs(env) };
  }
}

/** Gives this machine's sandbox if it passes a trial, or else the reason and the fix. `own` folders are hidden. */
export async function probeSandbox(env: Environment, own: string[]): Promise<Sandbox | { problem: string }> {
  const isMac = process.platform === 'darwin';
  const file = isMac ? '/usr/bin/sandbox-exec' : await findExecutable('bwrap', env);
  if (!file) return { problem: 'bwrap is not on the PATH. Install the bubblewrap package.' };
  const agents = await findAgentPrograms(env);
  const policy = machinePolicy({ home: env.HOME || userInfo().homedir, env, own, agents });
  const sandbox = new Sandbox(isMac ? 'seatbelt' : 'bubblewrap', file, policy).with(isMac ? seatbeltNeeds(env) : {});
  try {
    const lacking = await runTrial(sandbox, env);
    if (lacking.length === 0) return sandbox;
    return {
      problem: `A program in ${file} cannot ${lacking.join(', or ')}. Check that TMPDIR is a folder of yours with a short path, and that no security policy forbids this.`,
    };
  } catch (error) {
    const fix = isMac
      ? 'It cannot start inside another sandbox.'
      : 'It needs user namespaces, which a container or AppArmor may forbid.';
    return { problem: `${file} does not work here (${clip(messageOf(error), 300)}). ${fix}` };
  }
}
