import { sign } from '@nightcrew/controller';
import type { Account, RepoForge } from '@nightcrew/forge';
import { type Config, isSshKey, type RepoConfig, sameName } from '@nightcrew/protocol';
import { type Check, failed } from './check.ts';

/** Signs as the controller would, and then looks for the key among those that the forge verifies with. */
export async function checkSigningKey(
  api: RepoForge,
  { login }: Account,
  { repo, author: { email } }: { repo: RepoConfig; author: { email: string } },
  { worker }: Config,
): Promise<Check[]> {
  const { signingKey, commitAuthor } = repo;
  if (!signingKey) return [];
  const name = `${repo.name} signingKey`;
  const says = (state: Check['state'], detail: string): Check[] => [{ name, state, detail }];
  const signed = await sign(signingKey, Buffer.from('A trial\n')).catch((error) => failed(name, error));
  if ('state' in signed) return [signed];

  // An ordinary address does not say whose it is.
  const named = /^(?:\d+\+)?(.+)@users\.noreply\./.exec(email)?.[1];
  const owner = named ?? login;
  if (!commitAuthor && login.endsWith('[bot]'))
    return says('failed', 'An App can have no keys. Set commitAuthor to the account that has registered this one.');
  const keys = await api.rules?.signingKeysOf(owner);
  const key = keys?.find(({ ids }) => ids.includes(signed.keyId));
  if (keys && !key) {
    const kind = isSshKey(signingKey) ? 'an SSH key of the type "Signing Key"' : 'a GPG key';
    const fix = `Add it as ${kind} in the settings of the account that has ${email}.`;
    return says(
      named ? 'failed' : 'warning',
      `${owner} has not registered ${signingKey}, so it may not verify. ${fix}`,
    );
  }
  if (key?.emails && !key.emails.some((one) => sameName(one, email))) {
    const fix = 'Set commitAuthor to an address that is, or add this one to the key and register it again.';
    return says('failed', `${email} is not a verified address of ${signingKey}. ${fix}`);
  }
  if (worker.sandbox === 'off')
    return says('warning', 'It signs, but with worker.sandbox off an agent on this machine can read and use it.');
  return says('ok', `signs as ${email}`);
}
