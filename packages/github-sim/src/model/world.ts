import { type Authored, type Repo, ROLES, type Role, type User, type World } from './state.ts';

/** What a token is limited to, within its owner's role. With no limit it is a classic token with every scope. */
export interface TokenLimits {
  /** A classic token's. */
  scopes?: string[];
  /** A fine-grained token's or an App's, such as `{ contents: 'write' }`. */
  permissions?: Record<string, string>;
  /** The repositories that those apply to, as `owner/name`. Left out, all. */
  repos?: string[];
}

/** Somebody with a valid token. */
export interface Viewer extends TokenLimits {
  user: User;
  role: Role;
}

export function createWorld(dir: string): World {
  return {
    dir,
    // Far from any issue number, so that a client which confuses the two fails.
    lastId: 1_000_000,
    users: new Map(),
    repos: [],
    projects: [],
    attachments: new Map(),
    revokedTokens: new Set(),
    loginsWithoutWorkflowScope: new Set(),
    loginsWithoutProjectScope: new Set(),
    ownersWithoutDrafts: new Set(),
    mergeQueueHolds: new Set(),
    eventFeedHolds: new Set(),
  };
}

export function nextId(world: World): number {
  return ++world.lastId;
}

/** GitHub's timestamps stop at the second. */
export function timestamp(date: Date = new Date()): string {
  return `${date.toISOString().slice(0, 19)}Z`;
}

export function authoredBy(world: World, author: User): Authored {
  const now = timestamp();
  return { id: nextId(world), author, createdAt: now, updatedAt: now };
}

export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** Every login exists. */
export function userNamed(world: World, login: string): User {
  const user = world.users.get(login.toLowerCase()) ?? { id: nextId(world), login, createdAt: timestamp() };
  world.users.set(login.toLowerCase(), user);
  return user;
}

/** What the account wrote stays, under the name ghost. */
export function deleteUser(world: World, login: string): void {
  const user = Object.assign(userNamed(world, login), { login: 'ghost', deleted: true });
  world.users.delete(login.toLowerCase());
  for (const issue of world.repos.flatMap((repo) => repo.issues))
    issue.assignees = issue.assignees.filter((assignee) => assignee !== user);
}

export function signIn(world: World, token: string): Viewer | undefined {
  const [, login, roleName] = /^sim_([\w.-]+(?:\[bot\])?)_([a-z]+)$/.exec(token) ?? [];
  const role = ROLES.find((known) => known === roleName);
  if (!login || !role || world.revokedTokens.has(token)) return undefined;
  const user = userNamed(world, login);
  user.lastRole = role;
  return { user, role };
}

/** A token's role holds on every repository but a fork, which belongs to its owner alone. */
export function roleOn(repo: Repo, user: User | undefined, tokenRole: Role | undefined): Role | undefined {
  if (repo.parent && user === repo.owner) return 'admin';
  if (!tokenRole) return repo.settings.private ? undefined : 'read';
  return repo.parent ? 'read' : tokenRole;
}

export function atLeast(role: Role | undefined, needed: Role): boolean {
  return role !== undefined && ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export const NO_DRAFTS = 'Draft pull requests are not supported in this repository.';

export function hasDrafts(world: World, repo: Repo): boolean {
  return !world.ownersWithoutDrafts.has(repo.owner.login.toLowerCase());
}

export function fullName(repo: Repo): string {
  return `${repo.owner.login}/${repo.name}`;
}

/** Finds a repository by its name or, failing that, by one it used to have. */
export function findRepo(world: World, owner: string, name: string): Repo | undefined {
  const owned = world.repos.filter((repo) => sameName(repo.owner.login, owner));
  return (
    owned.find((repo) => sameName(repo.name, name)) ??
    owned.findLast((repo) => repo.formerNames.some((former) => sameName(former, name)))
  );
}
