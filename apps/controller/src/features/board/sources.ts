import type { Listed } from '@nightcrew/forge';
import { type Config, DAY_MS, type RepoSource, sameName } from '@nightcrew/protocol';
import { anyOf } from '../../db/sql.ts';
import type { Db } from '../../store/schema.ts';
import { type ProjectCopy, type RepoCopy, Source } from './source.ts';

export interface ShownRepo {
  copy: RepoCopy;
  mode: RepoSource['mode'];
}

/** The repositories and Projects that the board shows, by the configuration as it is now. */
export class Sources {
  /** Goes up with every change. */
  version = 0;
  readonly #copies = new Map<string, Source<unknown, Listed>>();
  #repos: ShownRepo[] | null = null;

  private constructor(
    private readonly db: Db,
    private config: Config,
    private readonly onChange: () => void,
  ) {}

  /** Reads the copies of an earlier run. */
  static async load(db: Db, config: Config, onChange: () => void): Promise<Sources> {
    const sources = new Sources(db, config, onChange);
    const stored = await db.selectFrom('sources').selectAll().execute();
    const entries = await db.selectFrom('source_entries').selectAll().execute();
    const fill = (copy: Source<unknown, Listed>): void => {
      const row = stored.find(({ id }) => id === copy.id);
      Object.assign(copy, { about: row?.about ?? null, syncedAt: row?.synced_at ?? null });
      for (const { source, node_id, entry } of entries) if (source === copy.id) copy.rows.set(node_id, entry as Listed);
    };
    // Projects come first, since they bring repositories with them.
    for (const project of sources.projects) fill(project);
    for (const { copy } of sources.repos) fill(copy);
    sources.#changed();
    return sources;
  }

  /** Drops what an earlier run stored of sources that have since been removed. */
  async dropRemoved(): Promise<void> {
    const kept = anyOf([...this.#copies.keys()]);
    await this.db
      .deleteFrom('sources')
      .where(({ not, eb }) => not(eb('id', '=', kept)))
      .execute();
  }

  configure(config: Config): void {
    this.config = config;
    this.#changed();
  }

  get projects(): ProjectCopy[] {
    return [...new Set(this.config.sources.projects.map((name) => this.#copy<ProjectCopy>('project', name)))];
  }

  /** Each repository once. One that is configured in several modes gets the one that does the most. */
  get repos(): ShownRepo[] {
    this.#repos ??= this.#listRepos();
    return this.#repos;
  }

  repo(name: string): ShownRepo | undefined {
    return this.repos.find(({ copy }) => goesBy(copy, name));
  }

  project(name: string): ProjectCopy | undefined {
    return this.projects.find((copy) => sameName(copy.name, name));
  }

  #listRepos(): ShownRepo[] {
    const { repos, sources } = this.config;
    const since = closedSince(this.config);
    const inProjects = this.projects
      .flatMap(({ rows }) => [...rows.values()])
      .filter((row) => isShown(row, since))
      .map(({ summary }) => summary.repo);
    const names = { agents: repos.map(({ name }) => name), view: sources.repos, project: [...new Set(inProjects)] };
    const shown: ShownRepo[] = [];
    for (const mode of ['agents', 'view', 'project'] as const) {
      for (const name of names[mode]) {
        if (!shown.some(({ copy }) => goesBy(copy, name))) shown.push({ copy: this.#copy('repo', name), mode });
      }
    }
    return shown;
  }

  #copy<Copy extends RepoCopy | ProjectCopy>(kind: 'repo' | 'project', name: string): Copy {
    const id = `${kind} ${name.toLowerCase()}`;
    const copy = this.#copies.get(id) ?? new Source(id, name, this.db, () => this.#changed());
    this.#copies.set(id, copy);
    return copy as Copy;
  }

  #changed(): void {
    this.version++;
    this.#repos = null;
    this.onChange();
  }
}

function goesBy(copy: RepoCopy, name: string): boolean {
  return sameName(copy.name, name) || sameName(copy.about?.name ?? '', name);
}

/** What was closed before this time is no longer shown. */
export function closedSince({ sources }: Config): string {
  return new Date(Date.now() - sources.closedDays * DAY_MS).toISOString();
}

/** Every row is kept in memory, and a busy repository closes thousands within `closedDays`. */
const MOST_CLOSED = 1000;

/** The time after which a repository's latest thousand were closed, once it has as many. */
export function closedCutoff(rows: Iterable<Listed>): string | undefined {
  const times = [...rows].flatMap(({ closedAt }) => (closedAt === null ? [] : Date.parse(closedAt)));
  const oldestKept = times.sort((a, b) => b - a)[MOST_CLOSED - 1];
  return oldestKept === undefined ? undefined : new Date(oldestKept - 1).toISOString();
}

export function isShown({ closedAt }: Listed, since: string): boolean {
  return closedAt === null || Date.parse(closedAt) > Date.parse(since);
}
