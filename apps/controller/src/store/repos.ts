import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Forge, RepoForge, Repository } from '@nightcrew/forge';
import { type Config, defaultRepoConfig, type RepoConfig, sameName } from '@nightcrew/protocol';
import { Mirror, type Remote } from '../git/mirror.ts';
import type { Db, Row } from './schema.ts';

export class Repo {
  readonly mirror: Mirror;
  /** Why the forge could not be read at the last try. */
  problem: string | null = null;
  config: RepoConfig;
  /** False for one that has left the configuration: its records can be read, and its jobs wait. */
  watched = false;

  constructor(
    public row: Row<'repos'>,
    private readonly server: Forge,
    dir: string,
    stopping: AbortSignal,
  ) {
    this.config = defaultRepoConfig(row.name);
    const remote = (): Remote => ({
      url: this.row.clone_url,
      authorized: (run) => this.forge.gitAuth(run),
    });
    this.mirror = new Mirror(mirrorDir(dir, row.id), remote, stopping);
  }

  get id(): number {
    return this.row.id;
  }

  get name(): string {
    return this.row.name;
  }

  get hasForge(): boolean {
    return this.row.forge !== null;
  }

  /** One with no forge cannot be configured, so it never leaves the configuration. */
  get runsJobs(): boolean {
    return this.watched || !this.hasForge;
  }

  get baseBranch(): string {
    return this.config.baseBranch ?? this.row.default_branch;
  }

  get forge(): RepoForge {
    return this.server.repo(this.name);
  }
}

/** Every repository that the database knows. */
export class Repos {
  readonly #byId = new Map<number, Repo>();
  readonly #create: (row: Row<'repos'>) => Repo;

  constructor(rows: Row<'repos'>[], config: Config, forge: Forge, dir: string, stopping: AbortSignal) {
    this.#create = (row) => new Repo(row, forge, dir, stopping);
    this.configure(rows, config);
  }

  /** Takes in the database's rows, and gives every repository its settings. */
  configure(rows: Row<'repos'>[], config: Config): void {
    for (const row of rows) this.#byId.set(row.id, Object.assign(this.#byId.get(row.id) ?? this.#create(row), { row }));
    for (const repo of this.#byId.values()) {
      const settings = config.repos.find(({ name }) => sameName(name, repo.row.configured_as));
      repo.config = settings ?? defaultRepoConfig(repo.name);
      repo.watched = settings !== undefined;
    }
  }

  get watched(): Repo[] {
    return [...this.#byId.values()].filter((repo) => repo.watched);
  }

  get(id: number): Repo {
    const repo = this.#byId.get(id);
    if (!repo) throw new Error(`Repository ${id} is not loaded`);
    return repo;
  }

  named(name: string): Repo | undefined {
    const candidates = [...this.watched, ...this.#byId.values()];
    return candidates.find(({ row }) => sameName(row.name, name) || sameName(row.configured_as, name));
  }
}

export function mirrorDir(dir: string, repoId: number): string {
  return join(dir, 'mirrors', `${repoId}.git`);
}

/**
 * The id of a repository that is new to us. Workers' caches go by it and outlive a database, so a counter would give
 * one repository another's. It is above every id that was once taken over from GitHub.
 */
export function newRepoId({ webUrl, id }: Repository): number {
  return (
    2 ** 48 +
    createHash('sha256')
      .update(`${new URL(webUrl).host} ${id}`)
      .digest()
      .readUIntBE(0, 6)
  );
}

export function repoFields(configuredAs: string, details: Repository): Omit<Row<'repos'>, 'id' | 'event_cursor'> {
  const { forge, id, name, defaultBranch, cloneUrl, webUrl } = details;
  return {
    forge,
    forge_id: id,
    name,
    configured_as: configuredAs,
    default_branch: defaultBranch,
    clone_url: cloneUrl,
    web_url: webUrl,
  };
}

export async function saveRepo(db: Db, configuredAs: string, details: Repository): Promise<Row<'repos'>> {
  const fields = repoFields(configuredAs, details);
  // A repository that was deleted and made again has the old name and a new id.
  await db
    .updateTable('repos')
    .set({ configured_as: '' })
    .where('configured_as', '=', configuredAs)
    .where(({ not, and }) => not(and({ forge: details.forge, forge_id: details.id })))
    .execute();
  return db
    .insertInto('repos')
    .values({ id: newRepoId(details), ...fields })
    .onConflict((conflict) => conflict.columns(['forge', 'forge_id']).doUpdateSet(fields))
    .returningAll()
    .executeTakeFirstOrThrow();
}
