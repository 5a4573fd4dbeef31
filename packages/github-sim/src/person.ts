import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git } from '@nightcrew/host';
import { isolated } from './git/bare.ts';
import { REACTIONS } from './model/reactions.ts';
import type { Role } from './model/state.ts';

// biome-ignore lint/suspicious/noExplicitAny: callers pick what they need from GitHub's large replies.
export type Json = any;

export interface ApiReply {
  status: number;
  headers: Headers;
  body: Json;
}

/** File contents by path. Null deletes the file. */
export type Files = Record<string, string | null>;

/** Somebody using the simulator. `repo` is always `owner/name`. Every method but `request` throws when refused. */
export class Person {
  readonly url: string;
  readonly login: string;
  readonly token: string;

  constructor(url: string, login: string, role: Role) {
    this.url = url;
    this.login = login;
    this.token = `sim_${login}_${role}`;
  }

  /** Sends any request and returns the reply, whatever its status. */
  async request(method: string, path: string, body?: unknown): Promise<ApiReply> {
    const response = await fetch(`${this.url}${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const { status, headers } = response;
    return {
      status,
      headers,
      body: await (headers.get('content-type')?.includes('json') ? response.json() : response.text()),
    };
  }

  /** Sends a request that must succeed, and returns the reply's body. */
  async call(method: string, path: string, body?: unknown): Promise<Json> {
    const reply = await this.request(method, path, body);
    if (reply.status >= 400) throw new Error(`${method} ${path} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** Returns the reply's `data`. */
  async graphql(query: string, variables?: Json): Promise<Json> {
    const { data, errors } = await this.call('POST', '/graphql', { query, variables });
    if (errors) throw new Error(JSON.stringify(errors));
    return data;
  }

  /** Runs a GraphQL mutation, and returns these fields of its payload. */
  async mutate(name: string, input: Json, fields = '__typename'): Promise<Json> {
    const type = `${name.replace(/^./, (first) => first.toUpperCase())}Input`;
    return (await this.graphql(`mutation ($input: ${type}!) { ${name}(input: $input) { ${fields} } }`, { input }))[
      name
    ];
  }

  /** Reads every page of a list. */
  async list(path: string): Promise<Json[]> {
    const rows: Json[] = [];
    for (let page = 1; rows.length === (page - 1) * 100; page++) {
      rows.push(...(await this.call('GET', `${path}${path.includes('?') ? '&' : '?'}per_page=100&page=${page}`)));
    }
    return rows;
  }

  /** Creates `<login>/<name>` with a README and these files on `main`, and returns its full name. */
  async createRepo(name: string, files: Files = {}, settings: Record<string, unknown> = {}): Promise<string> {
    const { full_name: repo } = await this.call('POST', '/user/repos', { name, auto_init: true, ...settings });
    if (Object.keys(files).length > 0) await this.commit(repo, 'main', files, { message: 'Add the first files' });
    return repo;
  }

  /** Adds a ruleset. A rule with no parameters may be just its type, such as `required_signatures`. */
  addRules(repo: string, rules: (string | Json)[], include: string[] = ['~ALL']): Promise<Json> {
    return this.call('POST', `/repos/${repo}/rulesets`, {
      name: 'Rules',
      enforcement: 'active',
      conditions: { ref_name: { include, exclude: [] } },
      rules: rules.map((rule) => (typeof rule === 'string' ? { type: rule } : rule)),
    });
  }

  /** Registers a public key, SSH or armoured GPG, for this person's signatures. */
  addSigningKey(key: string): Promise<Json> {
    return key.startsWith('-----')
      ? this.call('POST', '/user/gpg_keys', { armored_public_key: key })
      : this.call('POST', '/user/ssh_signing_keys', { key: key.trim() });
  }

  /** Uploads a file as GitHub's page does when one is dropped on a text, and returns the address to put there. */
  async attach(repo: string, name: string, bytes: Uint8Array | string, type = 'image/png'): Promise<string> {
    const { id } = await this.call('GET', `/repos/${repo}`);
    const query = new URLSearchParams({ name, content_type: type, repository_id: String(id) });
    const response = await fetch(`${this.url}/_browser/attachments?${query}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${this.token}` },
      body: Buffer.from(bytes),
    });
    if (!response.ok) throw new Error(`Attaching ${name} gave ${response.status}`);
    return ((await response.json()) as Json).url;
  }

  /** Returns the fork's full name. */
  async fork(repo: string): Promise<string> {
    return (await this.call('POST', `/repos/${repo}/forks`)).full_name;
  }

  /** Returns the issue's number. */
  async openIssue(
    repo: string,
    issue: { title: string; body?: string; labels?: string[]; assignees?: string[]; milestone?: number },
  ): Promise<number> {
    return (await this.call('POST', `/repos/${repo}/issues`, issue)).number;
  }

  issue(repo: string, number: number): Promise<Json> {
    return this.call('GET', `/repos/${repo}/issues/${number}`);
  }

  /** Changes its title, state, assignees, milestone and so on, by GitHub's names for them. */
  editIssue(repo: string, number: number, changes: Json): Promise<Json> {
    return this.call('PATCH', `/repos/${repo}/issues/${number}`, changes);
  }

  async deleteIssue(repo: string, number: number): Promise<void> {
    await this.mutate('deleteIssue', { issueId: (await this.issue(repo, number)).node_id });
  }

  async transferIssue(repo: string, number: number, to: string): Promise<void> {
    const repositoryId = (await this.call('GET', `/repos/${to}`)).node_id;
    await this.mutate('transferIssue', { issueId: (await this.issue(repo, number)).node_id, repositoryId });
  }

  async addSubIssue(repo: string, parent: number, child: number, childRepo = repo): Promise<void> {
    const { id } = await this.issue(childRepo, child);
    await this.call('POST', `/repos/${repo}/issues/${parent}/sub_issues`, { sub_issue_id: id });
  }

  async addBlocker(repo: string, number: number, blocker: number, blockerRepo = repo): Promise<void> {
    const { id } = await this.issue(blockerRepo, blocker);
    await this.call('POST', `/repos/${repo}/issues/${number}/dependencies/blocked_by`, { issue_id: id });
  }

  async removeBlocker(repo: string, number: number, blocker: number, blockerRepo = repo): Promise<void> {
    const { id } = await this.issue(blockerRepo, blocker);
    await this.call('DELETE', `/repos/${repo}/issues/${number}/dependencies/blocked_by/${id}`);
  }

  /** Returns the milestone's number. */
  async createMilestone(repo: string, title: string, dueOn?: string): Promise<number> {
    return (await this.call('POST', `/repos/${repo}/milestones`, { title, due_on: dueOn })).number;
  }

  async createLabel(repo: string, name: string, color: string, description?: string): Promise<void> {
    await this.call('POST', `/repos/${repo}/labels`, { name, color, description });
  }

  async addLabels(repo: string, number: number, ...labels: (string | string[])[]): Promise<void> {
    await this.call('POST', `/repos/${repo}/issues/${number}/labels`, { labels: labels.flat() });
  }

  async removeLabel(repo: string, number: number, label: string): Promise<void> {
    await this.call('DELETE', `/repos/${repo}/issues/${number}/labels/${encodeURIComponent(label)}`);
  }

  /** The names of an issue's or a pull request's labels. */
  async labels(repo: string, number: number): Promise<string[]> {
    return (await this.list(`/repos/${repo}/issues/${number}/labels`)).map((label) => label.name);
  }

  comment(repo: string, number: number, body: string): Promise<Json> {
    return this.call('POST', `/repos/${repo}/issues/${number}/comments`, { body });
  }

  comments(repo: string, number: number): Promise<Json[]> {
    return this.list(`/repos/${repo}/issues/${number}/comments`);
  }

  /** The reactions to a comment, an inline comment or a review, given as GitHub returned it. */
  async reactions({ url, node_id: id }: Json): Promise<string[]> {
    if (url) return (await this.list(`${url.slice(url.indexOf('/repos/'))}/reactions`)).map(({ content }) => content);
    const query =
      'query ($id: ID!) { node(id: $id) { ... on PullRequestReview { reactions(first: 100) { nodes { content } } } } }';
    const { node } = await this.graphql(query, { id });
    return node.reactions.nodes.map(({ content }: Json) => REACTIONS[content as keyof typeof REACTIONS]);
  }

  /** Runs git in `cwd` with this person's name and token. */
  git(cwd: string, args: string[]): Promise<string> {
    const config = {
      'user.name': this.login,
      'user.email': `${this.login}@users.noreply.github.com`,
      'http.extraHeader': `Authorization: Basic ${btoa(`x-access-token:${this.token}`)}`,
    };
    return git(cwd, args, isolated({ config }));
  }

  /** Pushes one commit and returns its SHA. A new branch starts at `from`, or else at the default branch. */
  async commit(
    repo: string,
    branch: string,
    files: Files,
    { message = `Change ${Object.keys(files).join(', ')}`, from }: { message?: string; from?: string } = {},
  ): Promise<string> {
    const dir = await mkdtemp(join(tmpdir(), 'nightcrew-person-'));
    const run = (...args: string[]): Promise<string> => this.git(dir, args);
    try {
      await run('clone', '--template=', `${this.url}/${repo}.git`, '.');
      const start = (await run('branch', '--remotes', '--list', `origin/${branch}`)) ? branch : from;
      if (start) await run('checkout', start, '--');
      for (const [path, content] of Object.entries(files)) {
        await mkdir(dirname(join(dir, path)), { recursive: true });
        await (content === null ? rm(join(dir, path)) : writeFile(join(dir, path), content));
      }
      await run('add', '--all', '--force');
      await run('commit', '--allow-empty', '--message', message);
      await run('push', 'origin', `HEAD:refs/heads/${branch}`);
      return await run('rev-parse', 'HEAD');
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
  }

  /** A file's text at a branch or commit, or undefined if it is not there. */
  async readFile(repo: string, path: string, ref?: string): Promise<string | undefined> {
    const query = ref ? `?ref=${encodeURIComponent(ref)}` : '';
    const { status, body } = await this.request('GET', `/repos/${repo}/contents/${encodeURIComponent(path)}${query}`);
    if (status === 404) return undefined;
    if (status !== 200) throw new Error(`Reading ${path} gave ${status}: ${body.message}`);
    return String(Buffer.from(body.content, 'base64'));
  }

  /** Returns the pull request's number. `base` defaults to `main`. */
  async openPull(
    repo: string,
    pull: {
      head: string;
      base?: string;
      title?: string;
      body?: string;
      draft?: boolean;
      maintainer_can_modify?: boolean;
    },
  ): Promise<number> {
    return (await this.call('POST', `/repos/${repo}/pulls`, { base: 'main', title: pull.head, ...pull })).number;
  }

  pull(repo: string, number: number): Promise<Json> {
    return this.call('GET', `/repos/${repo}/pulls/${number}`);
  }

  /** Newest first. */
  pulls(repo: string, state: 'open' | 'closed' | 'all' = 'open'): Promise<Json[]> {
    return this.list(`/repos/${repo}/pulls?state=${state}`);
  }

  review(repo: string, number: number, event: 'APPROVE' | 'REQUEST_CHANGES' | 'COMMENT', body?: string): Promise<Json> {
    return this.call('POST', `/repos/${repo}/pulls/${number}/reviews`, { event, body });
  }

  /** Returns the base branch's new tip. */
  async merge(repo: string, number: number, method: 'merge' | 'squash' | 'rebase' = 'merge'): Promise<string> {
    return (await this.call('PUT', `/repos/${repo}/pulls/${number}/merge`, { merge_method: method })).sha;
  }

  setStatus(
    repo: string,
    sha: string,
    state: 'success' | 'failure' | 'error' | 'pending',
    context = 'ci',
  ): Promise<Json> {
    return this.call('POST', `/repos/${repo}/statuses/${sha}`, { state, context });
  }

  /** Adds a check run, which is in progress unless it has a conclusion. `log` becomes its Actions job log. */
  setCheckRun(
    repo: string,
    sha: string,
    { name = 'ci', conclusion, log }: { name?: string; conclusion?: string; log?: string } = {},
  ): Promise<Json> {
    return this.call('POST', `/repos/${repo}/check-runs`, {
      name,
      head_sha: sha,
      status: conclusion ? 'completed' : 'in_progress',
      conclusion,
      output: { title: name, summary: conclusion ?? 'running', text: log },
    });
  }
}

export function actAs(url: string, login: string, role: Role): Person {
  return new Person(url, login, role);
}
