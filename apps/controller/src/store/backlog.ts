import type { Ranks } from '../workflow/backlog/rules.ts';
import type { Repo } from './repos.ts';

export interface RepoBacklog {
  /** Whether all that was waiting at the start has been taken in and ranked. */
  surveyed: boolean;
  /** Null until the Project has been read. */
  ranks: Ranks | null;
  /** What a person must put right, by the key of the poll that found it. */
  problems: Map<string, string>;
}

/** What greedy mode, ranks from Projects and `--max-items` remember while the controller runs. */
export class Backlog {
  /** The items that have been given a job, while `maxItems` counts them. */
  readonly started = new Set<number>();
  readonly #repos = new Map<number, RepoBacklog>();

  constructor(readonly maxItems: number | null = null) {}

  of({ id }: Repo): RepoBacklog {
    const state = this.#repos.get(id) ?? { surveyed: false, ranks: null, problems: new Map() };
    this.#repos.set(id, state);
    return state;
  }

  noteStarted(itemId: number): void {
    if (this.maxItems !== null) this.started.add(itemId);
  }

  /** Whether it matters which of a repository's items is first, so that none may start before all are known. */
  needsSurvey({ config }: Repo): boolean {
    return this.maxItems !== null || config.greedy || config.projects.priorityFrom !== undefined;
  }

  /** A problem is reported once, however many polls meet it. */
  problemsOf(repo: Repo): string[] {
    return [...new Set(this.of(repo).problems.values())];
  }
}
