import { EventEmitter } from 'node:events';
import type { Account, GitHub } from '@nightcrew/github';
import type { Logger } from '@nightcrew/host';
import type { Config, Redactor } from '@nightcrew/protocol';
import type { Backlog } from './backlog.ts';
import type { ConfigEditor } from '../features/board/settings.ts';
import type { Sources } from '../features/board/sources.ts';
import type { Db } from './schema.ts';
import type { Presence } from './presence.ts';
import type { Repos } from './repos.ts';

interface SignalMap {
  /** A job may now be leased. */
  queue: [];
  outbox: [];
  notices: [];
  /** An edit from the page was stored, or has moved on. */
  edits: [];
  /** A worker's leases changed. */
  leases: [workerId: number];
  /** An item's state, jobs or log changed. */
  item: [itemId: number];
  /** An item's workflow state changed. */
  state: [itemId: number];
  /** A worker came, went or was changed. */
  fleet: [];
  /** A source of the board, or something in one, changed. */
  board: [];
  /** A poll is worth running early. The first words of a key stand for every poll that begins so. */
  prompt: [key: string];
  /** A token has stopped working. */
  credentials: [];
}

/** Hints that something in the database is worth another look. They carry no state, so a missed one loses nothing. */
export class Signals extends EventEmitter<SignalMap> {
  constructor() {
    super();
    // There is a listener for each connected worker and reader.
    this.setMaxListeners(0);
  }

  /** Calls `listener` at each of these signals, until the returned function is called. */
  follow(names: readonly (keyof SignalMap)[], listener: () => void): () => void {
    for (const name of names) this.on(name, listener);
    return () => {
      for (const name of names) this.off(name, listener);
    };
  }

  /** The same, for the `item` signals of one item. */
  followItem(itemId: number, listener: () => void): () => void {
    const filtered = (changed: number): void => void (changed === itemId && listener());
    this.on('item', filtered);
    return () => void this.off('item', filtered);
  }
}

/** What every part of the controller works with. */
export interface Context {
  /** The controller's folder. */
  dir: string;
  /** Replaced when config.yaml is edited, so read it at the point of use. */
  config: Config;
  configProblem: string | null;
  version: string;
  editor: ConfigEditor | null;
  db: Db;
  github: GitHub;
  /** The token's owner: usually also the person who labels. */
  account: Account;
  repos: Repos;
  presence: Presence;
  backlog: Backlog;
  /** What the board shows. */
  sources: Sources;
  signals: Signals;
  log: Logger;
  /** Makes text fit to store or post: no secrets, and nothing that Postgres would refuse. */
  scrub: Redactor;
}

/** Gives each controller its own value, made when it is first asked for. */
export function perController<T>(make: (ctx: Context) => T): (ctx: Context) => T {
  const values = new WeakMap<Context, T>();
  return (ctx) => {
    const value = values.get(ctx) ?? make(ctx);
    values.set(ctx, value);
    return value;
  };
}

/** A context whose `db` is one transaction. */
export interface Tx extends Context {
  afterCommit(action: () => void): void;
}

export async function transact<T>(ctx: Context, work: (tx: Tx) => Promise<T>): Promise<T> {
  const actions: (() => void)[] = [];
  const afterCommit = (action: () => void): void => void actions.push(action);
  const result = await ctx.db.transaction().execute((db) => work({ ...ctx, db, afterCommit }));
  for (const action of actions) action();
  return result;
}
