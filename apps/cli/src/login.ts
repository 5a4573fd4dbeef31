import { ForgeError } from '@nightcrew/forge';
import { type Credential, isFresh, Renewable, refreshUserToken, Secrets, type UserToken } from '@nightcrew/github';
import { readFileIfPresent, waitForFileLock, writePrivateFile } from '@nightcrew/host';
import { UsageError } from '@nightcrew/protocol';
import { z } from 'zod';

const loginShape = z.object({
  webUrl: z.string(),
  clientId: z.string(),
  token: z.string(),
  expiresAt: z.number().nullable(),
  refreshToken: z.string().nullable(),
});
export type Login = z.infer<typeof loginShape>;

/** What `nightcrew login` stored for this GitHub. A login is never offered to another. */
export async function readLogin(file: string, webUrl: string): Promise<Login | null> {
  const bytes = await readFileIfPresent(file);
  if (!bytes) return null;
  try {
    const login = loginShape.parse(JSON.parse(String(bytes)));
    return login.webUrl === webUrl ? login : null;
  } catch {
    throw new UsageError(`${file} is damaged. Delete it, and run \`nightcrew login\` again.`);
  }
}

export function saveLogin(file: string, login: Login): Promise<void> {
  return whileLocked(file, () => writePrivateFile(file, JSON.stringify(login)));
}

export function loginCredential(file: string, webUrl: string): Credential {
  const secrets = new Secrets();
  // The file is read afresh each time, since another command may have refreshed it or logged in again.
  async function obtain(refused: string | null): Promise<UserToken> {
    const stored = await readLogin(file, webUrl);
    if (stored && stored.token !== refused && isFresh(stored)) return stored;
    if (!stored?.refreshToken) throw new ForgeError('unauthorized', 'The login has expired or was revoked');
    const renewed = await refreshUserToken(stored, stored.refreshToken);
    await writePrivateFile(file, JSON.stringify({ ...stored, ...renewed }));
    return renewed;
  }
  const renewable = new Renewable(secrets, async (refused) => {
    const login = await whileLocked(file, () => obtain(refused));
    if (login.refreshToken) secrets.add(login.refreshToken);
    return login;
  });
  return { advice: 'Run `nightcrew login` again.', secrets, grant: () => renewable.grant() };
}

/** A refresh token works once, so two commands must not both spend it. */
async function whileLocked<T>(file: string, use: () => Promise<T>): Promise<T> {
  const lock = await waitForFileLock(`${file}.lock`);
  return use().finally(lock.release);
}
