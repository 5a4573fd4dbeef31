import type { Repo, Role, User } from '../model/state.ts';
import { atLeast, fullName, roleOn } from '../model/world.ts';
import type { Site } from '../server/incoming.ts';

export type View = Record<string, unknown>;

/** An opaque GraphQL id. */
export function nodeId(prefix: string, id: number | string): string {
  return `${prefix}_${Buffer.from(String(id)).toString('base64url')}`;
}

export function isBot({ login }: User): boolean {
  return login.endsWith('[bot]');
}

/** Where a repository is, in the API and on the web. */
export function repoUrls(site: Site, repo: Repo): Site {
  const path = `${encodeURIComponent(repo.owner.login)}/${repo.name}`;
  return { api: `${site.api}/repos/${path}`, web: `${site.web}/${path}` };
}

export function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}

export function userView(site: Site, user: User): View {
  const login = encodeURIComponent(user.login);
  const url = `${site.api}/users/${login}`;
  return {
    login: user.login,
    id: user.id,
    node_id: nodeId(isBot(user) ? 'BOT' : 'U', user.id),
    avatar_url: `${site.web}/avatars/u/${user.id}`,
    gravatar_id: '',
    url,
    html_url: `${site.web}/${login}`,
    followers_url: `${url}/followers`,
    following_url: `${url}/following{/other_user}`,
    gists_url: `${url}/gists{/gist_id}`,
    starred_url: `${url}/starred{/owner}{/repo}`,
    subscriptions_url: `${url}/subscriptions`,
    organizations_url: `${url}/orgs`,
    repos_url: `${url}/repos`,
    events_url: `${url}/events{/privacy}`,
    received_events_url: `${url}/received_events`,
    type: isBot(user) ? 'Bot' : 'User',
    user_view_type: 'public',
    site_admin: false,
  };
}

export function profileView(site: Site, user: User, repos: Repo[]): View {
  return {
    ...userView(site, user),
    name: null,
    company: null,
    blog: '',
    location: null,
    email: null,
    hireable: null,
    bio: null,
    public_repos: repos.filter((repo) => repo.owner === user && !repo.settings.private).length,
    public_gists: 0,
    followers: 0,
    following: 0,
    created_at: user.createdAt,
    updated_at: user.createdAt,
  };
}

export function permissionsView(role: Role | undefined): View {
  return {
    admin: atLeast(role, 'admin'),
    maintain: atLeast(role, 'maintain'),
    push: atLeast(role, 'write'),
    triage: atLeast(role, 'triage'),
    pull: atLeast(role, 'read'),
  };
}

/** The fields that say who wrote something. */
export function authorView(site: Site, repo: Repo, author: User): View {
  const collaborator = atLeast(roleOn(repo, author, author.lastRole), 'triage') ? 'COLLABORATOR' : 'NONE';
  return { user: userView(site, author), author_association: author === repo.owner ? 'OWNER' : collaborator };
}

const REPO_LINKS = {
  archive: '{archive_format}{/ref}',
  assignees: 'assignees{/user}',
  blobs: 'git/blobs{/sha}',
  branches: 'branches{/branch}',
  collaborators: 'collaborators{/collaborator}',
  comments: 'comments{/number}',
  commits: 'commits{/sha}',
  compare: 'compare/{base}...{head}',
  contents: 'contents/{+path}',
  contributors: 'contributors',
  deployments: 'deployments',
  downloads: 'downloads',
  events: 'events',
  forks: 'forks',
  git_commits: 'git/commits{/sha}',
  git_refs: 'git/refs{/sha}',
  git_tags: 'git/tags{/sha}',
  hooks: 'hooks',
  issue_comment: 'issues/comments{/number}',
  issue_events: 'issues/events{/number}',
  issues: 'issues{/number}',
  keys: 'keys{/key_id}',
  labels: 'labels{/name}',
  languages: 'languages',
  merges: 'merges',
  milestones: 'milestones{/number}',
  notifications: 'notifications{?since,all,participating}',
  pulls: 'pulls{/number}',
  releases: 'releases{/id}',
  stargazers: 'stargazers',
  statuses: 'statuses/{sha}',
  subscribers: 'subscribers',
  subscription: 'subscription',
  tags: 'tags',
  teams: 'teams',
  trees: 'git/trees{/sha}',
};

export function repoView(site: Site, repo: Repo): View {
  const { api, web } = repoUrls(site, repo);
  const { hostname } = new URL(site.web);
  const open = repo.issues.filter((issue) => issue.state === 'open').length;
  return {
    id: repo.id,
    node_id: nodeId('R', repo.id),
    name: repo.name,
    full_name: fullName(repo),
    owner: userView(site, repo.owner),
    ...repo.settings,
    visibility: repo.settings.private ? 'private' : 'public',
    fork: Boolean(repo.parent),
    default_branch: repo.defaultBranch,
    url: api,
    html_url: web,
    clone_url: `${web}.git`,
    git_url: `git://${hostname}/${fullName(repo)}.git`,
    ssh_url: `git@${hostname}:${fullName(repo)}.git`,
    svn_url: web,
    mirror_url: null,
    ...Object.fromEntries(Object.entries(REPO_LINKS).map(([name, path]) => [`${name}_url`, `${api}/${path}`])),
    homepage: null,
    language: null,
    license: null,
    topics: [],
    size: repo.branches.size > 0 ? 1 : 0,
    forks: 0,
    forks_count: 0,
    stargazers_count: 0,
    watchers: 0,
    watchers_count: 0,
    open_issues: open,
    open_issues_count: open,
    has_projects: true,
    has_wiki: true,
    has_pages: false,
    has_downloads: true,
    has_discussions: false,
    is_template: false,
    disabled: false,
    allow_auto_merge: false,
    allow_forking: true,
    created_at: repo.createdAt,
    updated_at: repo.updatedAt,
    pushed_at: repo.pushedAt,
  };
}

export function fullRepoView(site: Site, repo: Repo, role: Role | undefined): View {
  const parent = repo.parent && repoView(site, repo.parent);
  return {
    ...repoView(site, repo),
    permissions: permissionsView(role),
    subscribers_count: 0,
    network_count: 0,
    parent,
    source: parent,
  };
}
