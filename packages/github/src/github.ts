import { z } from 'zod';
import { Listing } from './board/listing.ts';
import { ProjectBoard } from './board/project.ts';
import type { Pacing, Quota } from './budget.ts';
import { Checks } from './checks.ts';
import { Connection, type ConnectionOptions } from './connection.ts';
import { type Credential, gitPassword, withToken } from './credential.ts';
import { Editing } from './editing.ts';
import { GitHubError } from './errors.ts';
import { Issues } from './issues.ts';
import { Merging } from './merging.ts';
import { OpenIssues } from './open-issues.ts';
import { ProjectEditing } from './project-editing.ts';
import { Projects } from './projects.ts';
import { Pulls } from './pulls.ts';
import { Relations } from './relations.ts';
import { nullIfMissing, RepoRoutes } from './repo-routes.ts';
import { type Account, accountShape, labelNames, type Repository, repositoryShape } from './shapes.ts';
import { Transport } from './transport.ts';

export type GitHubOptions = ConnectionOptions;

const anything = z.object({});
const folderShape = z.array(z.object({ name: z.string(), type: z.string() }));
const fileShape = z.object({ content: z.string().default('') });
const permissionShape = z.object({ permission: z.string() });

const GIT_REFUSAL = /authentication failed|could not read Username|HTTP 401/i;

/** One credential's view of GitHub. Everything reached through it shares one request budget. */
export class GitHub {
  readonly #connection: Connection;

  constructor(readonly options: GitHubOptions) {
    this.#connection = new Connection(options);
  }

  get credential(): Credential {
    return this.#connection.credential;
  }

  /** The time by GitHub's clock, which every `retryAt` is in. Setting this machine's clock does not move it. */
  now(): number {
    return this.#connection.clock.now();
  }

  get quota(): Quota | null {
    return this.#connection.quota;
  }

  /** The shortest pause between any two polls, and between two polls of one feed. */
  get pollPacing(): { gapMs: number; intervalMs: number; isShort: boolean } {
    const { budget, pollIntervalMs } = this.#connection;
    return { gapMs: budget.pollGapMs, intervalMs: pollIntervalMs, isShort: budget.isShort };
  }

  pace(pacing: Pacing): void {
    this.#connection.budget.pacing = pacing;
  }

  /** Runs git with the header that lets it fetch from and push to a repository, and again if the token was stale. */
  withGitHeader<T extends { stderr: string }>(name: string, run: (header: string) => Promise<T>): Promise<T> {
    const use = (token: string): Promise<T> => run(`Authorization: Basic ${gitPassword(token)}`);
    return withToken(this.credential, name, use, ({ stderr }) => GIT_REFUSAL.test(stderr));
  }

  async account(): Promise<Account> {
    const username = await this.credential.botLogin?.();
    const transport = new Transport(this.#connection, null);
    return username
      ? transport.get('/users/{username}', { username }, accountShape)
      : transport.get('/user', {}, accountShape);
  }

  /** `name` is `owner/number`. */
  project(name: string): ProjectBoard {
    return new ProjectBoard(new Transport(this.#connection, name.replace(/\/.*/, '')), name);
  }

  repo(name: string): RepoApi {
    return new RepoApi(new RepoRoutes(new Transport(this.#connection, name), name));
  }
}

export class RepoApi {
  readonly issues: Issues;
  readonly editing: Editing;
  readonly projectEditing: ProjectEditing;
  readonly listing: Listing;
  readonly openIssues: OpenIssues;
  readonly projects: Projects;
  readonly pulls: Pulls;
  readonly relations: Relations;
  readonly checks: Checks;
  readonly merging: Merging;

  constructor(private readonly routes: RepoRoutes) {
    this.issues = new Issues(routes);
    this.editing = new Editing(routes);
    this.projectEditing = new ProjectEditing(routes.transport);
    this.listing = new Listing(routes);
    this.openIssues = new OpenIssues(routes);
    this.projects = new Projects(routes.transport);
    this.pulls = new Pulls(routes);
    this.relations = new Relations(routes);
    this.checks = new Checks(routes);
    this.merging = new Merging(routes);
  }

  /** Follows a rename. Null when it does not exist or the token cannot see it. */
  details(): Promise<Repository | null> {
    return nullIfMissing(this.routes.get('', {}, repositoryShape));
  }

  async hasBranch(branch: string): Promise<boolean> {
    return (await nullIfMissing(this.routes.get('/branches/{branch}', { branch }, anything))) !== null;
  }

  /** The files, and not the folders, at the top of the default branch. */
  async fileNames(): Promise<string[]> {
    const entries = await this.routes.get('/contents/{path}', { path: '' }, folderShape);
    return entries.filter(({ type }) => type !== 'dir').map(({ name }) => name);
  }

  /** A file on the default branch. GitHub gives one of over a megabyte as empty. */
  async readFile(path: string): Promise<string> {
    const { content } = await this.routes.get('/contents/{path}', { path }, fileShape);
    return Buffer.from(content, 'base64').toString();
  }

  /** Maintain shows as write here, and triage as read. */
  async canWrite(username: string): Promise<boolean> {
    const reply = await nullIfMissing(
      this.routes.get('/collaborators/{username}/permission', { username }, permissionShape),
    );
    return reply?.permission === 'admin' || reply?.permission === 'write';
  }

  labels(): Promise<string[]> {
    return this.routes.list('/labels', {}, labelNames);
  }

  async ensureLabel(label: { name: string; color: string; description: string }): Promise<void> {
    try {
      await this.routes.write('POST /labels', label, z.unknown());
    } catch (error) {
      if (!(error instanceof GitHubError && error.message.includes('already_exists'))) throw error;
    }
  }
}
