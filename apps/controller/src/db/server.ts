import { messageOf, UsageError, UserError } from '@nightcrew/protocol';
import { Kysely, PostgresDialect, sql } from 'kysely';
import postgres from 'postgres';
import { createPool } from './pool.ts';
import type { UntypedDb } from './sql.ts';

const OLDEST_VERSION = 15;
const CONNECT_SECONDS = 10;
const INT8 = 20;
/** Any number will do, so long as every Nightcrew uses the same one. */
const CONTROLLER_LOCK = 7_420_001;

function connect(url: string, onclose = (): void => {}): postgres.Sql {
  if (!/^postgres(?:ql)?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UsageError(
      'DATABASE_URL is not a Postgres URL. Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE.',
    );
  }
  return postgres(url, {
    max: 1,
    onclose,
    max_lifetime: null,
    // Nothing awaits the library's own query for array types, so a connection lost during it would crash the process.
    fetch_types: false,
    connect_timeout: CONNECT_SECONDS,
    onnotice: () => {},
    types: { int8: { to: INT8, from: [INT8], serialize: String, parse: Number } },
  });
}

/** Throws a `UserError` unless the server answers and is new enough. Returns its major version. */
export async function checkDatabase(url: string): Promise<number> {
  const client = connect(url);
  // postgres.js reconnects for ever to a peer that accepts and then hangs up. Ending the client fails the query.
  const deadline = setTimeout(() => void client.end({ timeout: 0 }), CONNECT_SECONDS * 1000);
  try {
    const [row] = await client`select current_setting('server_version_num')::int / 10000 as version`.catch((error) => {
      const reason = error.code === 'CONNECTION_DESTROYED' ? 'it does not answer' : messageOf(error) || error.code;
      const fix = 'Start it, or correct DATABASE_URL.';
      throw new UserError(`Postgres at ${new URL(url).host} cannot be used: ${reason}. ${fix}`);
    });
    if (row?.version >= OLDEST_VERSION) return row?.version;
    throw new UserError(`The server runs Postgres ${row?.version}. Nightcrew needs ${OLDEST_VERSION} or later.`);
  } finally {
    clearTimeout(deadline);
    await client.end({ timeout: 0 });
  }
}

export interface ServerDatabase {
  db: UntypedDb;
  /** Takes the controller's lock again, as a restart of the server drops it. Throws a `UserError` if another has it. */
  holdLock(): Promise<void>;
  close(): Promise<void>;
}

export async function openServer(url: string): Promise<ServerDatabase> {
  await checkDatabase(url);
  const openPool = (size: number): UntypedDb =>
    new Kysely({ dialect: new PostgresDialect({ pool: createPool(size, (onClose) => connect(url, onClose)) }) });
  // An advisory lock belongs to a session, so it gets a connection of its own.
  const session = openPool(1);
  const db = openPool(10);
  const close = async (): Promise<void> => {
    await db.destroy();
    await session.destroy();
  };
  const holdLock = async (): Promise<void> => {
    const taking = sql<{ held: boolean }>`select pg_try_advisory_lock(${CONTROLLER_LOCK}) as held`;
    const [row] = (await taking.execute(session)).rows;
    if (!row?.held) throw new UserError('Another Nightcrew controller is using this database. Stop that one first.');
  };
  await holdLock().catch(async (error) => {
    await close();
    throw error;
  });
  return { db, holdLock, close };
}
