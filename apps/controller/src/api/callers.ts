import type { IncomingMessage } from 'node:http';
import { hashToken } from '@nightcrew/host';
import type { Db } from '../store/schema.ts';
import { workerWithToken } from '../store/workers.ts';
import type { Gate } from './access/gate.ts';
import { type Caller, type Credential, callerWith } from './access/rules.ts';
import { sessionWithToken } from './access/sessions.ts';

/** Says who is calling. The token is the request's bearer token, unless a socket's first message gave one. */
export type Identify = (request: IncomingMessage, token?: string) => Promise<Caller>;

export function identifier(db: Db, gate: Gate, adminToken: string): Identify {
  async function lookUp(token?: string): Promise<Credential> {
    if (!token) return { kind: 'none' };
    if (hashToken(token) === hashToken(adminToken)) return { kind: 'admin' };
    const worker = await workerWithToken(db, token);
    if (worker) return { kind: 'worker', worker };
    const session = await sessionWithToken(db, token);
    return session ? { kind: 'session', session } : { kind: 'unknown' };
  }
  return async (request, token = /^Bearer (.+)$/.exec(request.headers.authorization ?? '')?.[1]) =>
    callerWith(await lookUp(token), gate.peerOf(request));
}
