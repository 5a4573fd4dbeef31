import { combine, verdictsOn } from '../model/checks.ts';
import { openPulls } from '../model/issues.ts';
import { isProtected, requirementsOf } from '../model/rules.ts';
import type { Repo, World } from '../model/state.ts';
import { mayChangeWorkflows } from '../model/token-limits.ts';
import { atLeast, roleOn, type Viewer } from '../model/world.ts';
import { bareGit, isAncestor } from './bare.ts';
import { type RefUpdate, ruleViolations } from './rule-violations.ts';

/** The branches of a fork that a maintainer of its parent may push to. */
export function branchesOpenTo(viewer: Viewer, fork: Repo): string[] {
  if (!fork.parent || !atLeast(roleOn(fork.parent, viewer.user, viewer.role), 'write')) return [];
  return openPulls(fork.parent)
    .filter(({ pull }) => pull.head.repo === fork && pull.maintainerCanModify)
    .map(({ pull }) => pull.head.ref);
}

const MB = 1024 * 1024;
const FILE_LIMIT = 100 * MB;

/** What GitHub prints about files over its limit, in any of the new commits. Empty when there are none. */
export async function largeFileErrors(repo: Repo, updates: RefUpdate[]): Promise<string[]> {
  const tips = updates.flatMap(({ to }) => to ?? []);
  const input = await bareGit(repo, ['rev-list', '--objects', ...tips, '--not', '--all']);
  if (!input) return [];
  const sizes = await bareGit(repo, ['cat-file', '--batch-check=%(objectsize) %(rest)'], { input });
  const inMb = (bytes: number): string => `${(bytes / MB).toFixed(2)} MB`;
  const errors = [...sizes.matchAll(/^(\d+) (.+)$/gm)]
    .filter(([, size]) => Number(size) > FILE_LIMIT)
    .map(
      ([, size, path]) =>
        `File ${path} is ${inMb(Number(size))}; this exceeds GitHub's file size limit of ${inMb(FILE_LIMIT)}`,
    );
  const advice =
    'GH001: Large files detected. You may want to try Git Large File Storage - https://git-lfs.github.com.';
  return errors.length > 0 ? [...errors, advice] : [];
}

/** Why GitHub would turn this update down, in its words. The new commits must already be in the repository. */
export async function refusalOf(
  world: World,
  viewer: Viewer,
  repo: Repo,
  update: RefUpdate,
): Promise<string | undefined> {
  const branch = update.ref.replace(/^refs\/heads\//, '');
  const invited = update.to && branchesOpenTo(viewer, repo).includes(branch);
  if (!atLeast(roleOn(repo, viewer.user, viewer.role), 'write') && !invited) return 'permission denied';
  if (!update.to && branch === repo.defaultBranch) return `refusing to delete the current branch: ${update.ref}`;
  if (await breaksProtection(viewer, repo, branch, update)) return 'protected branch hook declined';
  if ((await ruleViolations(viewer, repo, update)).length > 0) return 'push declined due to repository rule violations';
  if (!update.to || mayChangeWorkflows(world, viewer)) return undefined;
  const changes = ['log', '--format=', '--name-only', '-c', '--diff-filter=d', update.to, '--not', '--all'];
  const [workflow] = (await bareGit(repo, [...changes, '--', '.github/workflows'])).trim().split('\n');
  if (!workflow) return undefined;
  return `refusing to allow a Personal Access Token to create or update workflow \`${workflow}\` without \`workflow\` scope`;
}

async function breaksProtection(viewer: Viewer, repo: Repo, branch: string, update: RefUpdate): Promise<boolean> {
  const { ref, from, to } = update;
  if (!ref.startsWith('refs/heads/') || !from || !isProtected(repo, branch)) return false;
  const required = requirementsOf(repo, branch, roleOn(repo, viewer.user, viewer.role));
  if (!to) return required.noDeletion;
  if (required.pullRequest) return true;
  if (required.checks.some((name) => combine(verdictsOn(repo, to, name)) !== 'passed')) return true;
  return required.noForcePush && !(await isAncestor(repo, from, to));
}
