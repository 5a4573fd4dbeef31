import type { Brief, Failure } from '@nightcrew/protocol';
import { cloneSubmodules } from './clone/submodules.ts';
import { GITLINK_MODE, stagedSince } from './git/changes.ts';
import type { Checkout } from './git/checkout.ts';
import type { Snapshot } from './git/snapshot.ts';
import type { Worktree } from './git/worktree.ts';
import type { Runner } from './runner.ts';

type Settings = Pick<Brief, 'repo' | 'trusted' | 'setup'>;

/** Makes a worktree, whose work stands `at` a snapshot, ready to work in. Null means that all is well. */
export async function setUp(
  worktree: Worktree,
  runner: Runner,
  brief: Settings,
  at: Snapshot,
): Promise<Failure | null> {
  const failure = await cloneSubmodules(worktree, runner, brief);
  // Unfinished work may name a commit that exists nowhere, and only the agent can put that right.
  if (failure && !(await movesSubmodule(worktree))) return failure;
  return runSetup(worktree, runner, brief, at);
}

/** Runs `setup`, unless it has passed on these commits and under these conditions already. */
export async function runSetup(
  worktree: Worktree,
  runner: Runner,
  { setup }: Settings,
  at: Snapshot,
): Promise<Failure | null> {
  const { item, clone } = worktree;
  if (!setup || (setup === item.state.setup && runner.conditions === (await clone.setUpWith()))) return null;
  const failure = await worktree.recordLeftovers(at, () => runner.runCommand('setup', setup));
  if (failure) return failure;
  await clone.markSetUp(runner.conditions);
  await item.update({ setup });
  return null;
}

/** Nobody has asked for a fork's code to be run, so that happens only in the sandbox. */
export async function setUpForReview(checkout: Checkout, runner: Runner, brief: Settings): Promise<Failure | null> {
  const { setup, trusted } = brief;
  const failure = await cloneSubmodules(checkout, runner, brief);
  if (failure || !setup) return failure;
  if (trusted || runner.sandbox) return runner.runCommand('setup', setup);
  return {
    kind: 'setup',
    message: "The setup command was not run, since this is a fork's code and there is no sandbox.",
  };
}

async function movesSubmodule({ git, item }: Worktree): Promise<boolean> {
  return (await stagedSince(git, item.state.published ?? 'HEAD')).some(({ mode }) => mode === GITLINK_MODE);
}
