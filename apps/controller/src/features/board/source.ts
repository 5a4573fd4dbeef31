import { isDeepStrictEqual } from 'node:util';
import type { Links, Listed, Placed, ProjectOutline, Vocabulary } from '@nightcrew/forge';
import { DAY_MS } from '@nightcrew/protocol';
import { Mutex } from 'async-mutex';
import { anyOf, json } from '../../db/sql.ts';
import type { Db } from '../../store/schema.ts';

export interface RepoAbout extends Vocabulary {
  /** As GitHub has it now, which may differ from the configuration. */
  name: string;
  url: string;
}

export interface RepoRow extends Listed {
  links: Links | null;
  /** The `linkStamp` that it had when `links` was read. Null has them read again. */
  linkedAt: string | null;
}

export type RepoCopy = Source<RepoAbout, RepoRow>;
export type ProjectCopy = Source<ProjectOutline, Placed>;

interface SourceUpdate<About, Row> {
  /** When the reading began, by `performance.now()`. What has been read since then is left as it is. */
  readAt: number;
  about?: About;
  rows?: Row[];
  /** Node ids. */
  gone?: string[];
  /** The source has now been read whole. */
  whole?: boolean;
}

const ROWS_A_STATEMENT = 200;

/** Our copy of a repository or a Project: in memory, and written through to the database. */
export class Source<About, Row extends Listed> {
  about: About | null = null;
  syncedAt: Date | null = null;
  /** By node id. */
  readonly rows = new Map<string, Row>();
  /** Why each of its polls failed at the last try. */
  readonly problems = new Map<string, string>();
  readonly #readAt = new Map<string, number>();
  readonly #saving = new Mutex();

  constructor(
    readonly id: string,
    /** As in the configuration. */
    readonly name: string,
    private readonly db: Db,
    private readonly changed: () => void,
  ) {}

  get problem(): string | null {
    return this.problems.values().next().value ?? null;
  }

  report(poll: string, problem: string | null): void {
    if ((this.problems.get(poll) ?? null) === problem) return;
    if (problem) this.problems.set(poll, problem);
    else this.problems.delete(poll);
    this.changed();
  }

  save(update: SourceUpdate<About, Row>): Promise<void> {
    return this.#saving.runExclusive(async () => {
      const { readAt, about = this.about, whole } = update;
      const isNews = (id: string): boolean => readAt >= (this.#readAt.get(id) ?? 0);
      // A list that shifts while it is paged can hold a row twice.
      const read = [...new Map(update.rows?.map((row) => [row.nodeId, row])).values()].filter((row) =>
        isNews(row.nodeId),
      );
      const gone = update.gone?.filter((id) => this.rows.has(id) && isNews(id)) ?? [];
      await this.#apply(about, whole ? new Date() : this.syncedAt, read, gone);
      for (const id of [...read.map(({ nodeId }) => nodeId), ...gone]) this.#readAt.set(id, readAt);
      // These times only guard against slower, older readings, and no reading takes a day.
      if (whole) for (const [id, at] of this.#readAt) if (at < readAt - DAY_MS) this.#readAt.delete(id);
    });
  }

  /** Updates some rows, after any save that is under way. */
  amend(nodeIds: string[], update: (row: Row) => Row): Promise<void> {
    return this.#saving.runExclusive(() => {
      const rows = nodeIds.flatMap((id) => this.rows.get(id) ?? []);
      return this.#apply(this.about, this.syncedAt, rows.map(update), []);
    });
  }

  async #apply(about: About | null, syncedAt: Date | null, read: Row[], gone: string[]): Promise<void> {
    const rows = read.filter((row) => !isDeepStrictEqual(row, this.rows.get(row.nodeId)));
    if (rows.length + gone.length === 0 && syncedAt === this.syncedAt && isDeepStrictEqual(about, this.about)) return;
    await this.#write(about, syncedAt, rows, gone);
    Object.assign(this, { about, syncedAt });
    for (const row of rows) this.rows.set(row.nodeId, row);
    for (const id of gone) this.rows.delete(id);
    this.changed();
  }

  #write(about: About | null, syncedAt: Date | null, rows: Row[], gone: string[]): Promise<void> {
    const fields = { about: json(about), synced_at: syncedAt };
    return this.db.transaction().execute(async (db) => {
      await db
        .insertInto('sources')
        .values({ id: this.id, ...fields })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(fields))
        .execute();
      const replaced = [...gone, ...rows.map(({ nodeId }) => nodeId)];
      await db
        .deleteFrom('source_entries')
        .where('source', '=', this.id)
        .where('node_id', '=', anyOf(replaced))
        .execute();
      const values = rows.map((row) => ({ source: this.id, node_id: row.nodeId, entry: json(row) }));
      while (values.length > 0)
        await db.insertInto('source_entries').values(values.splice(0, ROWS_A_STATEMENT)).execute();
    });
  }
}
