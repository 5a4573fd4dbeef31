import { join } from 'node:path';
import { GitHub, type GitHubOptions } from '@nightcrew/github';
import { type Logger, tryFileLock } from '@nightcrew/host';
import { type Config, createRedactor, type Redactor, UserError } from '@nightcrew/protocol';
import type { Tailscale } from '@nightcrew/tailnet';
import type { ApiDeps } from '../api/trpc.ts';
import type { Database } from '../db/open.ts';
import type { ConfigEditor } from '../features/board/settings.ts';
import { Sources } from '../features/board/sources.ts';
import { openDatabase } from '../features/operations/upgrade.ts';
import { Backlog } from '../store/backlog.ts';
import { Presence } from '../store/presence.ts';
import { Repos } from '../store/repos.ts';
import type { Db } from '../store/schema.ts';
import { Signals } from '../store/signals.ts';
import { checkAccess, rememberAccess } from './connect.ts';

export interface ControllerOptions {
  /** Where the embedded database, the mirrors and the conversations are kept. */
  dir: string;
  config: Config;
  /** Without it, sources cannot be changed on the page. */
  editor?: ConfigEditor | undefined;
  github: Pick<GitHubOptions, 'apiUrl' | 'token'>;
  /** Without it there is no webhook route. */
  webhookSecret?: string | undefined;
  databaseUrl?: string | undefined;
  /** Without it the controller knows of no tailnet. */
  tailscale?: Tailscale | undefined;
  /** No more than this many items are started. */
  maxItems?: number | undefined;
  /** Tells commands where to find it. The health check passes only after this. */
  announce?: (address: { url: string; token: string }) => Promise<void>;
  version: string;
  logger: Logger;
}

export type Cleanup = () => unknown;

/** Takes the controller's lock, and opens GitHub and the database. What must be closed again is added to `cleanups`. */
export async function openParts(
  options: ControllerOptions,
  signal: AbortSignal,
  cleanups: Cleanup[],
  open = openDatabase,
): Promise<{ ctx: ApiDeps; database: Database }> {
  const { dir, config, logger: log } = options;
  const lock = tryFileLock(join(dir, 'lock'));
  if (!lock) {
    throw new UserError(
      `Nightcrew is already running on ${dir}. See "nightcrew status", stop it first, or set NIGHTCREW_HOME to another folder.`,
    );
  }
  cleanups.push(lock.release);
  const github = new GitHub({ ...options.github, pacing: config.github, signal });
  const access = await checkAccess(github, config);
  const database = await open(dir, options.databaseUrl, log);
  cleanups.push(database.close);

  const db: Db = database.db;
  const account = await rememberAccess(db, access, config, log);
  const repos = new Repos(await db.selectFrom('repos').selectAll().execute(), config, github, dir, signal);
  const presence = new Presence(config.fleet.leaseSeconds * 1000);
  const backlog = new Backlog(options.maxItems);
  const scrub = scrubber(() => [...github.credential.secrets, options.webhookSecret ?? '', options.databaseUrl ?? '']);
  const signals = new Signals();
  const sources = await Sources.load(db, config, () => signals.emit('board'));
  return {
    database,
    ctx: {
      dir,
      config,
      configProblem: null,
      version: options.version,
      editor: options.editor ?? null,
      db,
      forge: github,
      account,
      repos,
      presence,
      backlog,
      sources,
      signals,
      log,
      scrub,
    },
  };
}

function scrubber(secrets: () => string[]): Redactor {
  // Going through bytes replaces half a surrogate pair, which Postgres refuses in JSON, as it does NUL anywhere.
  return (text) => createRedactor(secrets())(Buffer.from(text).toString().replaceAll('\0', ''));
}
