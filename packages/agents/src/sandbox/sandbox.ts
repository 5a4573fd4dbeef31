import type { Environment } from '../variables.ts';
import { bubblewrapArgs, mountFolders, variableArgs } from './bubblewrap.ts';
import { extend, type Policy } from './policy.ts';
import { seatbeltProfile } from './seatbelt.ts';
import { survey } from './survey.ts';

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
