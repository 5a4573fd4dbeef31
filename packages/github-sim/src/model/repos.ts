import { join } from 'node:path';
import { initBare } from '../git/bare.ts';
import type { Repo, RepoSettings, User, World } from './state.ts';
import { nextId, timestamp } from './world.ts';

const DEFAULT_LABELS = [
  ['bug', 'd73a4a', "Something isn't working"],
  ['documentation', '0075ca', 'Improvements or additions to documentation'],
  ['duplicate', 'cfd3d7', 'This issue or pull request already exists'],
  ['enhancement', 'a2eeef', 'New feature or request'],
  ['good first issue', '7057ff', 'Good for newcomers'],
  ['help wanted', '008672', 'Extra attention is needed'],
  ['invalid', 'e4e669', "This doesn't seem right"],
  ['question', 'd876e3', 'Further information is requested'],
  ['wontfix', 'ffffff', 'This will not be worked on'],
] as const;

const DEFAULT_SETTINGS: RepoSettings = {
  description: null,
  private: false,
  archived: false,
  has_issues: true,
  allow_merge_commit: true,
  allow_squash_merge: true,
  allow_rebase_merge: true,
  delete_branch_on_merge: false,
};

export async function createRepo(
  world: World,
  owner: User,
  name: string,
  settings: Partial<RepoSettings>,
): Promise<Repo> {
  const id = nextId(world);
  const now = timestamp();
  const repo: Repo = {
    id,
    owner,
    name,
    formerNames: [],
    dir: join(world.dir, `${id}.git`),
    defaultBranch: 'main',
    settings: { ...DEFAULT_SETTINGS, ...settings },
    createdAt: now,
    updatedAt: now,
    pushedAt: now,
    branches: new Map(),
    renamedBranches: new Map(),
    labels: DEFAULT_LABELS.map(([name, color, description]) => ({
      id: nextId(world),
      name,
      color,
      description,
      default: true,
    })),
    milestones: [],
    issues: [],
    events: [],
    comments: [],
    reviewComments: [],
    statuses: [],
    checkRuns: [],
    workflowRuns: [],
    protections: new Map(),
    rulesets: [],
    verified: new Set(),
    mergeQueue: [],
  };
  await initBare(repo);
  world.repos.push(repo);
  return repo;
}
