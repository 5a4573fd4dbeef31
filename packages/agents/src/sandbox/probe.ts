import { userInfo } from 'node:os';
import { clip, messageOf } from '@nightcrew/protocol';
import { findExecutable } from '../executable.ts';
import type { Environment } from '../variables.ts';
import { findAgentPrograms, machinePolicy } from './machine.ts';
import { Sandbox } from './sandbox.ts';
import { seatbeltNeeds } from './seatbelt.ts';
import { runTrial } from './trial.ts';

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
