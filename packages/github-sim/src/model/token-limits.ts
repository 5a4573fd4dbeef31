import type { Repo, World } from './state.ts';
import { fullName, sameName, type Viewer } from './world.ts';

export type Access = 'read' | 'write';

const EVERY_SCOPE = ['repo', 'workflow', 'project'];

/** Undefined for a token that has permissions instead. */
export function scopesOf(world: World, { user, scopes = EVERY_SCOPE, permissions }: Viewer): string[] | undefined {
  if (permissions) return undefined;
  const login = user.login.toLowerCase();
  return scopes
    .filter((scope) => scope !== 'workflow' || !world.loginsWithoutWorkflowScope.has(login))
    .filter((scope) => scope !== 'project' || !world.loginsWithoutProjectScope.has(login));
}

/** Whether the token goes that far. Its owner's role is another matter. Every token may read what is public. */
export function tokenMay(viewer: Viewer, repo: Repo, permission: string, access: Access): boolean {
  const { scopes = EVERY_SCOPE, permissions, repos } = viewer;
  const isPublic = !repo.settings.private;
  if (isPublic && access === 'read' && permission !== 'administration') return true;
  if (!permissions) return scopes.includes('repo') || (isPublic && scopes.includes('public_repo'));
  if (repos && !repos.some((name) => sameName(name, fullName(repo)))) return false;
  return permission === 'metadata' || permissions[permission] === 'write' || permissions[permission] === access;
}

export function mayChangeWorkflows(world: World, viewer: Viewer): boolean {
  return scopesOf(world, viewer)?.includes('workflow') ?? viewer.permissions?.workflows === 'write';
}
