import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';
import { onTestFinished } from 'vitest';

const pathOf = (program) => execaSync('sh', ['-c', `command -v ${program}`]).stdout;
// Read now, since a command that runs in this process replaces the variables.
const PROGRAMS = Object.fromEntries(['ssh-keygen', 'gpg', 'gpgconf'].map((name) => [name, pathOf(name)]));
const TEMP = tmpdir();

const run = (program, args, env) => execaSync(PROGRAMS[program], args, { env, extendEnv: false }).stdout;

/** Makes an SSH key, and returns its public half. */
export function makeSshKey(file, passphrase = '') {
  mkdirSync(dirname(file), { recursive: true });
  run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', 'test', '-f', file], {});
  return readFileSync(`${file}.pub`, 'utf8');
}

/** A GNUPGHOME with a key for `email`. Its agent is stopped when the test ends. */
export function makeGpgKey(email, passphrase = '') {
  const env = { GNUPGHOME: mkdtempSync(join(TEMP, 'gpg-')) };
  const stopAgent = () => run('gpgconf', ['--kill', 'gpg-agent'], env);
  onTestFinished(() => {
    stopAgent();
    rmSync(env.GNUPGHOME, { recursive: true, force: true, maxRetries: 5 });
  });
  const unattended = ['--batch', '--pinentry-mode=loopback', `--passphrase=${passphrase}`];
  run('gpg', [...unattended, '--quick-generate-key', `Test <${email}>`, 'ed25519', 'sign'], env);
  // So that it forgets the passphrase.
  stopAgent();
  return { env, publicKey: run('gpg', ['--armor', '--export'], env) };
}

/** Puts ssh-keygen and gpg on the PATH of one of `newMachine`'s. */
export function installSigners(machine) {
  for (const name of ['ssh-keygen', 'gpg']) machine.install(name, `exec ${PROGRAMS[name]} "$@"`);
}

export const SIGNING_KEY = '~/.ssh/nightcrew';

/** Makes `SIGNING_KEY` on a machine, and registers it as a person's. */
export function giveSigningKey(machine, person) {
  installSigners(machine);
  return person.addSigningKey(makeSshKey(join(machine.dir, SIGNING_KEY.slice(2))));
}
