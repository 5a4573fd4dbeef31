import { existsSync, fsyncSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { tryFileLock } from '@nightcrew/host';
import { UserError } from '@nightcrew/protocol';
import { Mutex } from 'async-mutex';
import { execa } from 'execa';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from 'kysely';
import { PreparedStatements } from './prepared.ts';
import type { UntypedDb } from './sql.ts';

// Recompiling Postgres with V8's optimiser costs seconds and some 80 MB, and made our short queries no faster.
const BASELINE_COMPILER_ONLY = ['--no-wasm-tier-up', '--no-wasm-dynamic-tiering'];
const SETTINGS = ['wal_sync_method=fsync', 'shared_buffers=32MB'];

interface EmscriptenModule {
  NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };
}

/** PGlite's file system drops `fsync` calls. This passes them on, through internals: upgrade PGlite with care. */
class DurableFS extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const setup = await super.init(...args);
    setup.emscriptenOpts.preRun?.push((module: unknown) => {
      (module as EmscriptenModule).NODEFS.stream_ops.fsync = ({ nfd }): number => {
        if (nfd !== undefined) fsyncSync(nfd);
        return 0;
      };
    });
    return setup;
  }
}

/** PGlite is a single connection, so callers take turns. Inside a transaction, using the outer `db` waits for ever. */
class PGliteDriver implements Driver, DatabaseConnection {
  readonly #turn = new Mutex();
  readonly #statements: PreparedStatements;

  constructor(
    private readonly pg: PGlite,
    private readonly onClose: () => void,
  ) {
    this.#statements = new PreparedStatements(pg);
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    await this.#turn.acquire();
    // Queries run on this thread and resolve as microtasks: back to back, they would starve timers and sockets.
    await yieldToEventLoop();
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.#turn.release();
  }

  async executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    const { rows, affectedRows = 0 } = await this.#statements.run<R>(sql, parameters);
    return { rows, numAffectedRows: BigInt(affectedRows) };
  }

  async *streamQuery<R>(query: CompiledQuery): AsyncIterableIterator<QueryResult<R>> {
    yield await this.executeQuery<R>(query);
  }

  async beginTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('begin'));
  }

  async commitTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('commit'));
  }

  async rollbackTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('rollback'));
  }

  async destroy(): Promise<void> {
    await this.#turn.runExclusive(() => this.pg.close());
    this.onClose();
  }
}

export async function openEmbedded(dir: string): Promise<UntypedDb> {
  // PGlite takes no lock, and two processes on one folder silently lose each other's commits.
  const lock = tryFileLock(`${dir}.lock`);
  if (!lock) throw new UserError(`The database in ${dir} is in use by another Nightcrew. Stop that one first.`);
  try {
    if (!existsSync(dir)) await create(dir);
    setFlagsFromString(BASELINE_COMPILER_ONLY.join(' '));
    const pg = await PGlite.create({
      fs: new DurableFS(dir),
      startParams: [
        ...PGlite.defaultStartParams.filter((flag) => flag !== '-F'),
        ...SETTINGS.flatMap((setting) => ['-c', setting]),
      ],
    });
    return new Kysely({
      dialect: {
        createDriver: () => new PGliteDriver(pg, lock.release),
        createAdapter: () => new PostgresAdapter(),
        createIntrospector: (db) => new PostgresIntrospector(db),
        createQueryCompiler: () => new PostgresQueryCompiler(),
      },
    });
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** In a process of its own, which takes the memory that this needs away with it. A crash leaves only a draft. */
async function create(dir: string): Promise<void> {
  const draft = `${dir}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  const library = createRequire(import.meta.url).resolve('@electric-sql/pglite');
  const script = 'require(process.argv[1]).PGlite.create(process.argv[2]).then((pg) => pg.close())';
  await execa(process.execPath, [...BASELINE_COMPILER_ONLY, '--eval', script, library, draft], {
    extendEnv: false,
    env: {},
  });
  renameSync(draft, dir);
}
