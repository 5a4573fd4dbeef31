import { Semaphore } from 'async-mutex';
import type { PostgresPool, PostgresPoolClient } from 'kysely';
import type postgres from 'postgres';

/**
 * Lends out connections, each a postgres.js client of its own that is thrown away when its socket closes. The library's
 * `reserve()` outlives the socket: the next query then crashes the process, or runs outside its transaction.
 */
export function createPool(size: number, connect: (onClose: () => void) => postgres.Sql): PostgresPool {
  const turns = new Semaphore(size);
  const live = new Set<postgres.Sql>();
  const lent = new Set<postgres.Sql>();

  function open(): postgres.Sql {
    const client: postgres.Sql = connect(() => {
      live.delete(client);
      void client.end({ timeout: 0 });
    });
    live.add(client);
    return client;
  }

  return {
    async connect(): Promise<PostgresPoolClient> {
      const [, endTurn] = await turns.acquire();
      const client = [...live].find((candidate) => !lent.has(candidate)) ?? open();
      lent.add(client);
      async function query(text: string, values: never[]): Promise<unknown> {
        if (!live.has(client)) throw new Error('The connection to Postgres was lost');
        // Unprepared, a query takes two round trips and a fresh plan.
        // The library would not prepare one without values, as that may be a script of several statements.
        const options = { prepare: true, simple: values.length === 0 && !text.startsWith('select "') };
        const rows = await client.unsafe(text, [...values], options);
        return { command: rows.command, rowCount: rows.count, rows: [...rows] };
      }
      return {
        query: query as unknown as PostgresPoolClient['query'],
        release(): void {
          lent.delete(client);
          endTurn();
        },
      };
    },
    async end(): Promise<void> {
      await Promise.all([...live].map((client) => client.end({ timeout: 5 })));
    },
  };
}
