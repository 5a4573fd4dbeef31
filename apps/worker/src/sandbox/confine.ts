import { homedir } from 'node:os';
import { join } from 'node:path';
import { cacheIn, openGateway, type Policy, type Rule, rulesFor, type Sandbox } from '@nightcrew/agents';
import type { Checkout } from '../git/checkout.ts';
import type { RunnerOptions } from '../runner.ts';
import { lentGitDir } from './lend.ts';

const MOST_REFUSALS = 20;

export interface Confinement {
  sandbox: Sandbox;
  close(): Promise<void>;
}

/** The sandbox for one job's agent and commands. Null when the worker has none. */
export async function confine(options: RunnerOptions, scratchDir: string): Promise<Confinement | null> {
  const { worker, brief, checkout, dir, log } = options;
  const { sandbox: machine } = checkout.cache;
  if (!machine) return null;
  const { env, sandboxSettings } = worker;
  const { sandboxWritable, sandboxHosts } = sandboxSettings();
  // What a stranger's code puts in a cache must not turn up in a job that is given the local files.
  const sharesCache = brief.trusted && brief.access !== 'review';
  const extra = sandboxWritable.map((path) => path.replace(/^~(?=\/)/, () => env.HOME ?? homedir()));
  const sandbox = machine
    .with({ rules: extra.map((path): Rule => ({ path, access: 'write', create: true })) })
    .with(cacheIn(sharesCache ? checkout.cache.packagesDir : join(dir, 'packages')))
    .with(checkoutPolicy(checkout, scratchDir));
  if (!sandboxHosts) return { sandbox, close: async () => {} };

  const refused = new Set<string>();
  const { policy, close } = await openGateway(sandboxHosts, env, (address) => {
    if (refused.has(address) || refused.size >= MOST_REFUSALS) return;
    refused.add(address);
    log.note(`The sandbox refused a connection to ${address}, which is not in worker.sandboxHosts.`);
  });
  return { sandbox: sandbox.with(policy), close };
}

function checkoutPolicy(checkout: Checkout, scratchDir: string): Partial<Policy> {
  const { cache, path, gitDir } = checkout;
  return {
    rules: [
      ...rulesFor('read', [cache.gitDir, gitDir, join(path, '.git')]),
      ...rulesFor('hide', [join(cache.gitDir, 'worktrees')]),
      ...rulesFor('write', [path, scratchDir, lentGitDir(checkout)]),
    ],
  };
}
