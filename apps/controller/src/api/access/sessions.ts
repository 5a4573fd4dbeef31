import { hashToken, newToken } from '@nightcrew/host';
import { fromNow, NOW } from '../../db/sql.ts';
import type { Db } from '../../store/schema.ts';
import type { Store } from '../../store/store.ts';

const SESSION_MS = 30 * 24 * 60 * 60_000;

export interface Session {
  token_hash: string;
  /** The actor in the record of what it does. */
  name: string;
}

export async function openSession({ db, log }: Store, name: string): Promise<string> {
  const token = newToken('admin');
  await db.deleteFrom('sessions').where('expires_at', '<', NOW).execute();
  await db
    .insertInto('sessions')
    .values({ token_hash: hashToken(token), name, expires_at: fromNow(SESSION_MS) })
    .execute();
  log.info({ by: name }, 'signed in to the page');
  return token;
}

export function sessionWithToken(db: Db, token: string): Promise<Session | undefined> {
  return db
    .selectFrom('sessions')
    .select(['token_hash', 'name'])
    .where('token_hash', '=', hashToken(token))
    .where('expires_at', '>', NOW)
    .executeTakeFirst();
}

export async function closeSession({ db, signals }: Store, { token_hash }: Session): Promise<void> {
  await db.deleteFrom('sessions').where('token_hash', '=', token_hash).execute();
  signals.emit('credentials');
}

export async function closeAllSessions({ db, signals, log }: Store, actor: string): Promise<void> {
  await db.deleteFrom('sessions').execute();
  log.info({ by: actor }, 'signed every browser out');
  signals.emit('credentials');
}
