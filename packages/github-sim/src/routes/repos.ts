import { z } from 'zod';
import { bareGit, readBranches, setDefaultBranch } from '../git/bare.ts';
import { commitFile } from '../git/files.ts';
import { moveBranch } from '../model/pushes.ts';
import { createRepo } from '../model/repos.ts';
import type { Repo, User, World } from '../model/state.ts';
import { roleOn, sameName, timestamp, userNamed } from '../model/world.ts';
import { allow, type Call, parse, type RepoCall, type RepoRoutes, type Routes, signedIn } from '../server/call.ts';
import { paged } from '../server/listing.ts';
import { created, invalid, ok, Refusal, type Reply } from '../server/reply.ts';
import { fullRepoView, permissionsView, userView } from '../views/accounts.ts';

const repoName = z
  .string()
  .min(1)
  .max(100)
  .transform((name) => name.replace(/[^\w.-]+/g, '-'));

const settings = z
  .object({
    description: z.string().nullable(),
    private: z.boolean(),
    archived: z.boolean(),
    has_issues: z.boolean(),
    allow_merge_commit: z.boolean(),
    allow_squash_merge: z.boolean(),
    allow_rebase_merge: z.boolean(),
    delete_branch_on_merge: z.boolean(),
  })
  .partial();

const newRepo = settings.extend({ name: repoName, auto_init: z.boolean().optional() });
const repoChanges = settings.extend({ name: repoName.optional(), default_branch: z.string().optional() });
const newFork = z.object({ name: repoName.optional() });

function insistNameIsFree(world: World, owner: User, name: string, except?: Repo): void {
  if (!world.repos.some((repo) => repo !== except && repo.owner === owner && sameName(repo.name, name))) return;
  throw new Refusal(422, 'Repository creation failed.', [
    { resource: 'Repository', code: 'custom', field: 'name', message: 'name already exists on this account' },
  ]);
}

async function create(call: Call, ownerName?: string): Promise<Reply> {
  const { world } = call;
  const { user, role } = signedIn(call);
  const owner = ownerName ? userNamed(world, ownerName) : user;
  const { name, auto_init, ...chosen } = parse(call.json, 'Repository', newRepo);
  insistNameIsFree(world, owner, name);
  const repo = await createRepo(world, owner, name, chosen);
  if (auto_init) {
    const readme = { path: 'README.md', content: Buffer.from(`# ${name}\n`) };
    const sha = await commitFile(repo, { ...readme, parent: undefined, message: 'Initial commit', author: user });
    await moveBranch({ world, actor: user }, repo, repo.defaultBranch, sha);
  }
  return created(fullRepoView(call.site, repo, role));
}

async function fork(call: RepoCall): Promise<Repo> {
  const { world, actor } = allow(call, 'read');
  const parent = call.repo;
  const { name = parent.name } = parse(call.json, 'Fork', newFork);
  const existing = [parent, ...world.repos.filter((repo) => repo.parent === parent)].find(
    ({ owner }) => owner === actor,
  );
  if (existing) return existing;
  if (parent.branches.size === 0) throw new Refusal(403, 'The repository exists, but it contains no Git content.');
  insistNameIsFree(world, actor, name);
  const repo = await createRepo(world, actor, name, { ...parent.settings, has_issues: false });
  repo.parent = parent;
  await bareGit(repo, ['fetch', parent.dir, 'refs/heads/*:refs/heads/*']);
  await setDefaultBranch(repo, parent.defaultBranch);
  repo.branches = readBranches(repo);
  return repo;
}

export const repoCreationRoutes: Routes = {
  'POST /user/repos': (call) => create(call),
  'POST /orgs/{org}/repos': (call) => create(call, call.param('org')),
  'GET /user/repos': (call) => {
    const { user, role } = signedIn(call);
    return paged(call, call.world.repos, (repo) => fullRepoView(call.site, repo, roleOn(repo, user, role)));
  },
};

export const repoRoutes: RepoRoutes = {
  'GET /': ({ site, repo, role }) => ok(fullRepoView(site, repo, role)),

  'PATCH /': async (call) => {
    const { repo } = call;
    allow(call, 'admin', 404);
    const { name = repo.name, default_branch, ...chosen } = parse(call.json, 'Repository', repoChanges);
    insistNameIsFree(call.world, repo.owner, name, repo);
    if (default_branch !== undefined) {
      const message = `The branch ${default_branch} was not found. Please push that ref first or create it via the Git Data API.`;
      if (!repo.branches.has(default_branch)) {
        throw invalid('Repository', { code: 'invalid', field: 'default_branch', message });
      }
      await setDefaultBranch(repo, default_branch);
    }
    if (name !== repo.name) repo.formerNames.push(repo.name);
    Object.assign(repo, { name, settings: { ...repo.settings, ...chosen }, updatedAt: timestamp() });
    return ok(fullRepoView(call.site, repo, call.role));
  },

  'POST /forks': async (call) => ({ status: 202, body: fullRepoView(call.site, await fork(call), 'admin') }),

  'GET /collaborators/{username}/permission': (call) => {
    signedIn(call);
    const user = userNamed(call.world, call.param('username'));
    const role = roleOn(call.repo, user, user.lastRole);
    const role_name = role ?? 'none';
    return ok({
      permission: role === 'triage' ? 'read' : role_name,
      role_name,
      user: { ...userView(call.site, user), permissions: permissionsView(role), role_name },
    });
  },
};
