import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Commit, GpgKey, Repo, User, World } from '../model/state.ts';
import { askGit } from './bare.ts';

// Signatures are verified by git, against a folder of public keys for each account.

function keysDir(worldDir: string, login: string): string {
  return join(worldDir, 'keys', login.toLowerCase());
}

/** An account's only verified addresses are its private ones. */
export function loginOf(email: string): string | undefined {
  return /^(?:\d+\+)?([\w-]+)@users\.noreply\./.exec(email)?.[1];
}

async function openKeys({ dir }: World, { login }: User): Promise<string> {
  const folder = keysDir(dir, login);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(join(folder, 'gpg.conf'), 'no-autostart\ntrust-model always\n');
  return folder;
}

export async function trustSshKey(world: World, user: User, key: string): Promise<void> {
  await writeFile(join(await openKeys(world, user), 'signers'), `${user.login} ${key}\n`, { flag: 'a' });
}

/** Undefined if the text holds no key. */
export async function trustGpgKey(world: World, user: User, input: string): Promise<Omit<GpgKey, 'id'> | undefined> {
  const flags = ['--homedir', await openKeys(world, user), '--batch', '--with-colons', '--import-options=import-show'];
  const { stdout } = await execa('gpg', [...flags, '--import'], { input, reject: false });
  const [keyId, ...subkeyIds] = [...stdout.matchAll(/^[ps]ub(?::[^:]*){3}:(\w+)/gm)].map(([, id = '']) => id);
  const emails = [...stdout.matchAll(/^uid:.*<(.+)>/gm)].map(([, email = '']) => email);
  return keyId ? { keyId, subkeyIds, emails, armoured: input } : undefined;
}

/** Those without a good signature by a key of their committer's. A commit that is once verified stays so. */
export async function unverified(repo: Repo, commits: Commit[]): Promise<Commit[]> {
  for (const commit of commits)
    if (!repo.verified.has(commit.sha) && (await verifies(repo, commit))) repo.verified.add(commit.sha);
  return commits.filter(({ sha }) => !repo.verified.has(sha));
}

async function verifies(repo: Repo, { sha, committer: { email } }: Commit): Promise<boolean> {
  const login = loginOf(email);
  if (!login) return false;
  const folder = keysDir(dirname(repo.dir), login);
  const options = { config: { 'gpg.ssh.allowedSignersFile': join(folder, 'signers') }, env: { GNUPGHOME: folder } };
  const signer = await askGit(repo, ['log', '-1', '--format=%G? %GS', sha], options);
  // A GPG key must also name the committer's address.
  return (
    /^[GU] /.test(signer ?? '') &&
    (signer?.toLowerCase() === `g ${login.toLowerCase()}` || !!signer?.includes(`<${email}>`))
  );
}
