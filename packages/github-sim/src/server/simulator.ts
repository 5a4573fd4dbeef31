import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { isGitRequest, isPush, rejectPush, serveGit } from '../git/transport.ts';
import { createWorld, deleteUser } from '../model/world.ts';
import { readJson, serveApi, serveIssuer, withQuotaHeaders } from './api.ts';
import { type AppSettings, Apps, type RegisteredApp } from './apps.ts';
import { isAttachmentRequest, serveAttachment } from './attachments.ts';
import { type ClientSettings, DeviceFlow, type RegisteredClient } from './device-flow.ts';
import { type FaultRule, Faults, waitFor } from './faults.ts';
import { type Incoming, readIncoming } from './incoming.ts';
import { Quotas } from './quota.ts';
import { failure, type Reply } from './reply.ts';
import { matchRoute, routeTable } from './router.ts';
import { type PersonalToken, Tokens } from './tokens.ts';

export interface LoggedRequest {
  /** Milliseconds since the epoch. */
  at: number;
  method: string;
  /** Without the query or `/api/v3`. */
  path: string;
  query: string;
  login: string | undefined;
  status: number;
  /** Whether it used primary quota. */
  counted: boolean;
}

/** An API request and its reply, in full. */
export interface Exchange extends LoggedRequest {
  /** The route's path as GitHub's OpenAPI description writes it, or undefined if the simulator has no such route. */
  route: string | undefined;
  requestBody: unknown;
  responseBody: unknown;
  /** Whether a fault rule supplied the reply. */
  injected: boolean;
}

export interface SimulatorOptions {
  port?: number;
  /** Requests an hour for each login, in place of GitHub's 5,000. */
  hourlyQuota?: number;
  onExchange?: (exchange: Exchange) => void;
}

export interface Simulator {
  url: string;
  /** The latest API requests, oldest first. Those for git and attachments are left out. */
  requests: LoggedRequest[];
  /** Adds a fault. This and the next five return a function that undoes them. */
  inject(rule: FaultRule): () => void;
  /** Makes a token get 401, from the API and from git. */
  revokeToken(token: string): () => void;
  /** Refuses this login's pushes that change `.github/workflows`. */
  refuseWorkflowPushes(login: string): () => void;
  /** Takes the scope for Projects from this login's tokens. */
  denyProjectScope(login: string): () => void;
  /** Puts this owner on a plan that has no draft pull requests. */
  denyDrafts(owner: string): () => void;
  /** Keeps pull requests in their merge queue. Otherwise a queue moves before the next API request is served. */
  holdMergeQueue(): () => void;
  /** Keeps new events out of the repositories' feeds, which GitHub may fill late. An issue's own list shows them. */
  holdEventFeed(): () => void;
  /** Gives a token that may do less than its owner. */
  createToken(settings: PersonalToken): string;
  /** Deletes an account, which GitHub's API has no way to do. */
  deleteUser(login: string): void;
  registerApp(settings: AppSettings): RegisteredApp;
  /** An app that people log in to by device flow. */
  registerClient(settings?: ClientSettings): RegisteredClient;
  /** The tokens given to installations and to people who logged in, oldest first. */
  issuedTokens(): string[];
  close(): Promise<void>;
}

const LOGGED_REQUESTS = 20_000;

function send(response: ServerResponse, { status, headers, body }: Reply): void {
  const raw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body);
  if (!raw) response.setHeader('content-type', 'application/json; charset=utf-8');
  response.writeHead(status, headers).end(raw ? body : JSON.stringify(body));
}

function addUntilUndone<T>(set: Set<T>, member: T): () => void {
  set.add(member);
  return () => void set.delete(member);
}

export async function startSimulator({ port = 0, hourlyQuota, onExchange }: SimulatorOptions = {}): Promise<Simulator> {
  const world = createWorld(await mkdtemp(join(tmpdir(), 'nightcrew-github-')));
  const removeRepos = (): Promise<void> => rm(world.dir, { recursive: true, force: true, maxRetries: 5 });
  const quotas = new Quotas(hourlyQuota);
  const faults = new Faults();
  const tokens = new Tokens(world);
  const apps = new Apps(world, tokens);
  const deviceFlow = new DeviceFlow(world, tokens);
  const issuers = routeTable({ ...apps.routes, ...deviceFlow.routes });
  const requests: LoggedRequest[] = [];
  // API requests and pushes take turns, so that nobody sees half a merge.
  const turn = new Mutex();

  async function answerApi(request: Incoming, injected: Reply | undefined): Promise<Reply> {
    const { method, path, query, viewer } = request;
    const issuer = matchRoute(world, request, issuers);
    const match = issuer ?? matchRoute(world, request);
    const { reply, counted } = injected
      ? { reply: injected, counted: false }
      : await turn.runExclusive(() => (issuer ? serveIssuer : serveApi)(world, quotas, request, match));
    const { status, body: responseBody } = reply;
    const entry = { at: Date.now(), method, path, query: String(query), login: viewer?.user.login, status, counted };
    if (requests.push(entry) > LOGGED_REQUESTS) requests.shift();
    const requestBody = readJson(request)?.json;
    onExchange?.({ ...entry, route: match?.template, requestBody, responseBody, injected: Boolean(injected) });
    return issuer ? reply : withQuotaHeaders(quotas, request, reply);
  }

  async function answerGit(request: Incoming, rejection: string | undefined): Promise<Reply> {
    if (rejection && isPush(request)) return rejectPush(request.body, rejection);
    return isPush(request) ? turn.runExclusive(() => serveGit(world, request)) : serveGit(world, request);
  }

  async function answer(request: Incoming, fault: FaultRule | undefined): Promise<Reply> {
    if (isGitRequest(request)) return fault?.reply ?? answerGit(request, fault?.rejectPush);
    if (isAttachmentRequest(request)) return fault?.reply ?? serveAttachment(world, request);
    return answerApi(request, fault?.reply);
  }

  async function serve(request: Incoming, response: ServerResponse): Promise<void> {
    const fault = faults.take(request);
    await waitFor(fault?.before, request);
    const reply = await answer(request, fault);
    await waitFor(fault?.after, request);
    if (fault?.drop) response.destroy();
    else send(response, reply);
  }

  // Idle connections stay open: closing one races with a busy client's next request.
  const server = createServer({ keepAliveTimeout: 0 }, (message, response) => {
    readIncoming(tokens, message)
      .then((request) => serve(request, response))
      .catch((error) => send(response, failure(500, `Simulator fault: ${error}`)));
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    await removeRepos();
    throw error;
  }

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    inject: (rule) => faults.add(rule),
    revokeToken: (token) => addUntilUndone(world.revokedTokens, token),
    refuseWorkflowPushes: (login) => addUntilUndone(world.loginsWithoutWorkflowScope, login.toLowerCase()),
    denyProjectScope: (login) => addUntilUndone(world.loginsWithoutProjectScope, login.toLowerCase()),
    denyDrafts: (owner) => addUntilUndone(world.ownersWithoutDrafts, owner.toLowerCase()),
    holdMergeQueue: () => addUntilUndone(world.mergeQueueHolds, Symbol()),
    holdEventFeed: () => addUntilUndone(world.eventFeedHolds, world.lastId),
    createToken: (settings) => tokens.create(settings),
    deleteUser: (login) => deleteUser(world, login),
    registerApp: (settings) => apps.register(settings),
    registerClient: (settings) => deviceFlow.register(settings),
    issuedTokens: () => [...tokens.issued.keys()],
    async close(): Promise<void> {
      server.close();
      server.closeAllConnections();
      await turn.runExclusive(removeRepos);
    },
  };
}
