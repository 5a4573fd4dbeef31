import { generateKeyPairSync, type KeyObject, verify } from 'node:crypto';
import { z } from 'zod';
import type { World } from '../model/state.ts';
import { findRepo, nextId, sameName, timestamp, userNamed } from '../model/world.ts';
import { nodeId, userView, type View } from '../views/accounts.ts';
import { byId, type Call, type Routes } from './call.ts';
import type { Incoming } from './incoming.ts';
import { created, failure, found, ok, Refusal, type Reply } from './reply.ts';
import type { Tokens } from './tokens.ts';

export interface AppSettings {
  slug: string;
  /** The accounts that it is installed on. */
  owners: string[];
  permissions?: Record<string, string>;
  tokenSeconds?: number;
}

export interface RegisteredApp {
  id: number;
  privateKey: string;
  install(owner: string): void;
  uninstall(owner: string): void;
}

interface App extends Required<Omit<AppSettings, 'owners'>> {
  id: number;
  publicKey: KeyObject;
  installations: { id: number; owner: string }[];
}

const USUAL = { permissions: { contents: 'write', issues: 'write', pull_requests: 'write' }, tokenSeconds: 3600 };
const LONGEST_JWT_SECONDS = 600;
const claimsShape = z.object({ iss: z.coerce.number(), iat: z.int(), exp: z.int() });

/** GitHub Apps: the routes that take an App's JWT, and the installation tokens that they give. */
export class Apps {
  readonly #apps: App[] = [];

  constructor(
    private readonly world: World,
    private readonly tokens: Tokens,
  ) {}

  register({ owners, ...settings }: AppSettings): RegisteredApp {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const app: App = { ...USUAL, ...settings, id: nextId(this.world), publicKey, installations: [] };
    this.#apps.push(app);
    const install = (owner: string): void => void app.installations.push({ id: nextId(this.world), owner });
    owners.forEach(install);
    return {
      id: app.id,
      privateKey: String(privateKey.export({ type: 'pkcs1', format: 'pem' })),
      install,
      uninstall: (owner): void => {
        app.installations = app.installations.filter((installation) => installation.owner !== owner);
        for (const [token, grant] of this.tokens.issued) {
          if (grant.owner === owner && grant.user.login === `${app.slug}[bot]`) this.tokens.issued.delete(token);
        }
      },
    };
  }

  readonly routes: Routes = {
    'GET /app': (call) => ok(appView(call, this.#signedIn(call))),

    'GET /app/installations': (call) => {
      const app = this.#signedIn(call);
      return ok(app.installations.map((installation) => installationView(call, app, installation)));
    },

    'GET /repos/{owner}/{repo}/installation': (call) => {
      const app = this.#signedIn(call);
      const repo = found(findRepo(call.world, call.param('owner'), call.param('repo')));
      const installation = found(app.installations.find(({ owner }) => sameName(owner, repo.owner.login)));
      return ok(installationView(call, app, installation));
    },

    'POST /app/installations/{installation_id}/access_tokens': (call) => {
      const { slug, installations, tokenSeconds, permissions } = this.#signedIn(call);
      const { owner } = byId(installations, call.param('installation_id'));
      const expiresAt = Date.now() + tokenSeconds * 1000;
      const token = this.tokens.issue({ user: userNamed(call.world, `${slug}[bot]`), owner, expiresAt, permissions });
      return created({ token, expires_at: timestamp(new Date(expiresAt)), permissions });
    },
  };

  #signedIn({ token = '', headers }: Call): App {
    const [header = '', payload = '', signature = ''] = token.split('.');
    const { data: claims } = claimsShape.safeParse(decoded(payload));
    const app = this.#apps.find(({ id }) => id === claims?.iss);
    const isSigned =
      app &&
      /^bearer /i.test(headers.authorization ?? '') &&
      decoded(header)?.alg === 'RS256' &&
      verify('sha256', Buffer.from(`${header}.${payload}`), app.publicKey, Buffer.from(signature, 'base64url'));
    if (!claims || !isSigned) throw new Refusal(401, 'A JSON web token could not be decoded');
    const now = Date.now() / 1000;
    if (claims.iat > now) throw new Refusal(401, "'Issued at' claim ('iat') must be in the past");
    if (claims.exp <= now) throw new Refusal(401, "'Expiration time' claim ('exp') must be in the future");
    if (claims.exp > now + LONGEST_JWT_SECONDS) {
      throw new Refusal(401, "'Expiration time' claim ('exp') is too far in the future");
    }
    return app;
  }
}

/** An installation is not a user, and has no role on a repository however much it may do there. */
export function asSeenByInstallation({ path }: Incoming, reply: Reply): Reply {
  if (reply.status !== 200) return reply;
  if (path === '/user') return failure(403, 'Resource not accessible by integration');
  if (!/^\/repos\/[^/]+\/[^/]+$/.test(path)) return reply;
  const permissions = { admin: false, maintain: false, push: false, triage: false, pull: false };
  return { ...reply, body: { ...(reply.body as View), permissions } };
}

function decoded(part: string): View | undefined {
  try {
    return JSON.parse(String(Buffer.from(part, 'base64url')));
  } catch {
    return undefined;
  }
}

function sharedView({ site, world }: Call, { slug, permissions }: App): View {
  const { createdAt } = userNamed(world, `${slug}[bot]`);
  return {
    html_url: `${site.web}/apps/${slug}`,
    permissions,
    events: [],
    created_at: createdAt,
    updated_at: createdAt,
  };
}

function appView(call: Call, app: App): View {
  const { id, slug } = app;
  return {
    ...sharedView(call, app),
    id,
    node_id: nodeId('A', id),
    slug,
    name: slug,
    owner: userView(call.site, userNamed(call.world, `${slug}-maker`)),
    description: null,
    external_url: call.site.web,
  };
}

function installationView(call: Call, app: App, { id, owner }: App['installations'][number]): View {
  const account = userNamed(call.world, owner);
  return {
    ...sharedView(call, app),
    id,
    app_id: app.id,
    app_slug: app.slug,
    account: userView(call.site, account),
    target_id: account.id,
    target_type: 'User',
    repository_selection: 'all',
    single_file_name: null,
    access_tokens_url: `${call.site.api}/app/installations/${id}/access_tokens`,
    repositories_url: `${call.site.api}/installation/repositories`,
    suspended_by: null,
    suspended_at: null,
  };
}
