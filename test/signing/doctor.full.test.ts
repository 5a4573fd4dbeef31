import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONFIG, machineWithGitHub } from '../cli/github.ts';
import { giveSigningKey, makeGpgKey, makeSshKey, SIGNING_KEY } from '../support/keys.ts';

test('doctor tries each signing key, and looks for it on GitHub', async () => {
  const machine = await machineWithGitHub();
  const { owner } = machine;
  const email = 'acme@users.noreply.github.com';
  const gpg = makeGpgKey(email);
  await owner.addSigningKey(gpg.publicKey);
  await giveSigningKey(machine, owner);
  makeSshKey(join(machine.dir, '.ssh/unknown'));
  const settings = {
    shop: {},
    ssh: { signingKey: SIGNING_KEY },
    missing: { signingKey: '~/.ssh/missing' },
    unknown: { signingKey: '~/.ssh/unknown' },
    gpg: { signingKey: email, commitAuthor: { name: 'Acme', email } },
    address: { signingKey: email },
  };
  for (const name of Object.keys(settings).slice(1)) await owner.createRepo(name);
  for (const name of ['shop', 'ssh']) await owner.addRules(`acme/${name}`, ['required_signatures']);
  const repos = Object.entries(settings).map(([name, repo]) => ({ name: `acme/${name}`, ...repo }));
  machine.configure({ ...CONFIG, repos });

  const { stdout, exitCode } = await machine.run(['doctor', '--json'], gpg.env);
  const found = JSON.parse(stdout).checks.map(({ name, state, detail }) => [name, `${state}: ${detail}`]);
  const signs = expect.stringMatching(/^warning: It signs, but with worker.sandbox off/);
  expect(Object.fromEntries(found)).toMatchObject({
    'acme/shop rules': expect.stringMatching(/^failed: .*signed commits.*refuse every push. Set signingKey.$/),
    'acme/ssh rules': expect.stringMatching(/^ok/),
    'acme/ssh signingKey': signs,
    'acme/gpg signingKey': signs,
    'acme/missing signingKey': expect.stringMatching(/^failed: .*does not exist/),
    'acme/unknown signingKey': expect.stringMatching(/^failed: acme has not registered.*"Signing Key"/),
    'acme/address signingKey': expect.stringMatching(/^failed: .*not a verified address.*commitAuthor/),
  });
  expect(exitCode).toBe(1);
});
