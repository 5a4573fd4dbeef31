import { setTimeout as delay } from 'node:timers/promises';
import { ForgeError } from '@nightcrew/forge';
import { messageOf, UsageError, UserError } from '@nightcrew/protocol';
import { z } from 'zod';
import type { ExpiringToken } from './credential.ts';

/** An OAuth App or GitHub App of the user's own. */
export interface OAuthClient {
  /** GitHub's web address, not its API's. */
  webUrl: string;
  clientId: string;
}

export interface UserToken extends ExpiringToken {
  refreshToken: string | null;
}

/** An OAuth App asks for these. A GitHub App's permissions are in its settings. */
const SCOPES = 'repo workflow project';
const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';
const TOKEN_PATH = '/login/oauth/access_token';
const SLOW_DOWN_SECONDS = 5;
const TIMEOUT_MS = 30_000;

const refusalShape = z.object({
  error: z.string(),
  error_description: z.string().optional(),
  interval: z.number().optional(),
});
type Refusal = z.infer<typeof refusalShape>;

const codeShape = z.object({
  device_code: z.string(),
  user_code: z.string(),
  verification_uri: z.string(),
  expires_in: z.number(),
  interval: z.number(),
});

const tokenShape = z
  .object({ access_token: z.string(), expires_in: z.number().optional(), refresh_token: z.string().optional() })
  .transform(({ access_token, expires_in, refresh_token }) => ({
    token: access_token,
    expiresAt: expires_in === undefined ? null : Date.now() + expires_in * 1000,
    refreshToken: refresh_token ?? null,
  }));

/** Has a person approve us in their browser. `show` tells them where, and with what code. */
export async function logInByDevice(
  client: OAuthClient,
  show: (url: string, code: string) => void,
): Promise<UserToken> {
  const code = await post(client, '/login/device/code', { scope: SCOPES }, codeShape).catch((error: unknown) => {
    throw new UserError(`${messageOf(error)}. Check the network and GITHUB_API_URL.`);
  });
  if ('error' in code) throw explain(code);
  show(code.verification_uri, code.user_code);
  const deadline = Date.now() + code.expires_in * 1000;
  const fields = { device_code: code.device_code, grant_type: DEVICE_GRANT };
  let seconds = code.interval;
  while (Date.now() < deadline) {
    await delay(seconds * 1000);
    // The code outlasts a dropped connection.
    const reply = await post(client, TOKEN_PATH, fields, tokenShape).catch(() => null);
    if (!reply) continue;
    if (!('error' in reply)) return reply;
    if (reply.error === 'slow_down') seconds = reply.interval ?? seconds + SLOW_DOWN_SECONDS;
    else if (reply.error !== 'authorization_pending') throw explain(reply);
  }
  throw explain({ error: 'expired_token' });
}

/** A refresh token works once, and the token that it came with ends too. */
export async function refreshUserToken(client: OAuthClient, refreshToken: string): Promise<UserToken> {
  const reply = await post(
    client,
    TOKEN_PATH,
    { grant_type: 'refresh_token', refresh_token: refreshToken },
    tokenShape,
  );
  if ('error' in reply) throw new ForgeError('unauthorized', `GitHub would not renew the login (${reply.error})`);
  return reply;
}

function explain({ error, error_description }: Refusal): UserError {
  switch (error) {
    case 'expired_token':
      return new UserError('The code expired before it was entered. Run `nightcrew login` again.');
    case 'access_denied':
      return new UserError('The request was declined on GitHub. Run `nightcrew login` to try again.');
    case 'device_flow_disabled':
      return new UsageError('That app does not allow this way in. Tick "Enable Device Flow" in its settings.');
    case 'incorrect_client_credentials':
    case 'Not Found':
      return new UsageError("GitHub knows no app with that client id. Copy it from the app's settings.");
    default:
      return new UserError(`GitHub refused the login: ${error_description ?? error}`);
  }
}

async function post<T>(client: OAuthClient, path: string, fields: object, shape: z.ZodType<T>): Promise<T | Refusal> {
  try {
    const response = await fetch(`${client.webUrl}${path}`, {
      method: 'POST',
      headers: { accept: 'application/json', 'content-type': 'application/json', 'user-agent': 'nightcrew' },
      body: JSON.stringify({ client_id: client.clientId, ...fields }),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { data } = z.union([refusalShape, shape]).safeParse(await response.json().catch(() => null));
    if (!data) throw new Error(`status ${response.status}, and not in GitHub's format`);
    return data;
  } catch (error) {
    throw new ForgeError('unclear', `GitHub did not answer at ${client.webUrl}: ${messageOf(error)}`);
  }
}
