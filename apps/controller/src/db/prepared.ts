import { type PGlite, parse, protocol, type Results } from '@electric-sql/pglite';

const { serialize } = protocol;
const ROUTINE = /^\s*(?:select|insert|update|delete|with|begin|commit)\b/;
/** A plan made for a small table is slow once that has grown, and PGlite has no background process to notice. */
const REPLAN_EVERY = 1000;

/** PGlite's own `query` parses and plans a statement each time, in five exchanges. A prepared one takes one. */
export class PreparedStatements {
  readonly #known = new Map<string, { name: string; types: number[] }>();
  #runs = 0;

  constructor(private readonly pg: PGlite) {}

  /** Callers must take turns. */
  async run<Row>(text: string, parameters: readonly unknown[]): Promise<Results<Row>> {
    if (!ROUTINE.test(text)) {
      const results = await this.pg.query<Row>(text, [...parameters]);
      // It may have changed a table's columns. The regular vacuum also comes this way, which keeps the statements few.
      if (this.#known.size > 0) await this.pg.query('deallocate all');
      this.#known.clear();
      return results;
    }
    const { name, types } = this.#known.get(text) ?? (await this.#prepare(text));
    const values = types.map((type, index) => {
      const value = parameters[index] ?? null;
      return value === null ? null : (this.pg.serializers[type] ?? String)(value);
    });
    const bind = serialize.bind({ statement: name, values });
    const replies = await this.#send(bind, serialize.describe({ type: 'P' }), serialize.execute({}));
    if (++this.#runs % REPLAN_EVERY === 0) await this.pg.query('discard plans');
    return parse.parseResults(replies, this.pg.parsers)[0] as Results<Row>;
  }

  async #prepare(text: string): Promise<{ name: string; types: number[] }> {
    const name = `s${this.#known.size}`;
    const replies = await this.#send(serialize.parse({ name, text }), serialize.describe({ type: 'S', name }));
    const statement = { name, types: parse.parseDescribeStatementResults(replies) };
    this.#known.set(text, statement);
    return statement;
  }

  #send(...messages: Uint8Array[]): ReturnType<PGlite['execProtocolStream']> {
    return this.pg.execProtocolStream(Buffer.concat([...messages, serialize.sync()]));
  }
}
