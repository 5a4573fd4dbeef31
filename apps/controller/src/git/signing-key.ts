import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expandHome, isWithin } from '@nightcrew/agents';
import { isSshKey, UserError } from '@nightcrew/protocol';
import { execa } from 'execa';

export interface Signature {
  armoured: string;
  /** What a forge lists the key by: an SSH key's base64, or the 16 digits of a GPG key's id. */
  keyId: string;
}

/** A hardware key may be waiting for a touch. */
const PATIENCE_MS = 30_000;
const INHERITED = ['PATH', 'HOME', 'TMPDIR', 'GNUPGHOME', 'SSH_AUTH_SOCK'];

/** Signs as git would, but never asks for a passphrase. `key` is `repos[].signingKey`. Throws the cause and the fix. */
export function sign(key: string, payload: Buffer): Promise<Signature> {
  return isSshKey(key) ? signWithSsh(key, payload) : signWithGpg(key, payload);
}

async function signWithSsh(key: string, payload: Buffer): Promise<Signature> {
  const file = await realpath(expandHome(key, homedir())).catch(() => {
    throw unusable(key, `does not exist. Make it with \`ssh-keygen -t ed25519 -N '' -f ${key}\`, or correct it.`);
  });
  // The sandbox hides these from every job, whatever the configuration of the worker that runs it.
  const hidden = await Promise.all([join(homedir(), '.ssh'), '/run'].map((dir) => realpath(dir).catch(() => dir)));
  if (!hidden.some((folder) => isWithin(file, folder)))
    throw unusable(key, 'is where an agent could read it. Move the file itself into ~/.ssh, or under /run.');
  const { stdout } = await run(key, 'ssh-keygen', ['-Y', 'sign', '-n', 'git', '-P', '', '-f', file], payload);
  // After a magic word and a version, a signature holds the public key's length and the public key.
  const bytes = Buffer.from(stdout.replace(/^-----.*$/gm, ''), 'base64');
  return { armoured: stdout, keyId: bytes.subarray(14, 14 + bytes.readUInt32BE(10)).toString('base64') };
}

async function signWithGpg(key: string, payload: Buffer): Promise<Signature> {
  const unattended = ['--batch', '--no-tty', '--pinentry-mode=error', '--status-fd=2'];
  const { stdout, stderr } = await run(key, 'gpg', [...unattended, '-bsa', `--local-user=${key}`], payload);
  return { armoured: stdout, keyId: /SIG_CREATED .*(\w{16})$/m.exec(stderr)?.[1] ?? '' };
}

async function run(
  key: string,
  program: string,
  args: string[],
  input: Buffer,
): Promise<{ stdout: string; stderr: string }> {
  const env = { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), LC_ALL: 'C' };
  // Detached, it has no terminal to ask on.
  const options = { input, env, extendEnv: false, detached: true, timeout: PATIENCE_MS, reject: false } as const;
  const { failed, code, timedOut, stdout, stderr } = await execa(program, args, options);
  if (!failed) return { stdout, stderr };
  if (code === 'ENOENT') throw unusable(key, `needs ${program}, which is not on the controller's PATH. Install it.`);
  if (timedOut || /incorrect passphrase|No pinentry/.test(stderr))
    throw unusable(key, 'wants a passphrase or a touch, and nobody is there at night. Use a key that needs neither.');
  if (/No secret key/.test(stderr))
    throw unusable(key, 'is not in `gpg --list-secret-keys`. Correct it; the path of an SSH key starts with / or ~/.');
  const said = stderr.split(/\r?\n/).filter((line) => !/^(?:\[GNUPG:\]|@|Signing data)/.test(line));
  throw unusable(key, `cannot sign: ${said.join(' ')}`);
}

function unusable(key: string, why: string): UserError {
  return new UserError(`The signingKey ${key} ${why}`);
}
