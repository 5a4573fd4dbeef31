import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Mirror } from '../../apps/controller/src/git/mirror.ts';
import { identityOf, signCommits } from '../../apps/controller/src/git/sign.ts';
import { sign } from '../../apps/controller/src/git/signing-key.ts';
import { makeGpgKey, makeSshKey } from '../support/keys.ts';

const REPO = 'acme/shop';
const US = { name: 'Zoë', email: 'acme@users.noreply.github.com' };
const OTHER = { name: 'Other', email: 'other@users.noreply.github.com' };
const SIGN_OFF = `Signed-off-by: ${US.name} <${US.email}>`;

function emptyHome() {
  const home = mkdtempSync(join(tmpdir(), 'nightcrew-signing-'));
  for (const [name, value] of Object.entries({ HOME: home, GNUPGHOME: home, SSH_AUTH_SOCK: undefined }))
    vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true });
  });
  return home;
}

/** A mirror of a repository on the simulator, in which the test makes unpublished commits. */
async function openMirror() {
  const home = emptyHome();
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  await owner.createRepo('shop');
  const header = `Authorization: Basic ${btoa(`x-access-token:${owner.token}`)}`;
  const remote = { url: `${sim.url}/${REPO}.git`, authorized: (run) => run(header) };
  const mirror = new Mirror(join(home, 'mirror'), () => remote);
  await mirror.update();
  const base = await mirror.branchTip('main');
  const commit = (by, message, ...parents) =>
    mirror.run(['commit-tree', `${base}^{tree}`, ...parents.flatMap((parent) => ['-p', parent])], {
      input: `${message}\n`,
      env: identityOf(by),
    });
  const log = async (head, format) =>
    (await mirror.run(['log', '-z', '--topo-order', `--format=${format}`, head, `^${base}`])).split('\0').slice(0, -1);
  return { home, sim, owner, mirror, base, commit, log };
}

test('a sign-off joins the trailers once, and published and merged-in commits keep their ids', async () => {
  const { mirror, base, commit, log } = await openMirror();
  const published = await commit(US, 'Published', base);
  await mirror.setRefs({ 'refs/heads/work': published });
  const foreign = await commit(OTHER, 'Upstream', base);
  const done = await commit(US, `Done\n\n${SIGN_OFF}`, published);
  const head = await commit(US, 'Merge', await commit(US, 'fix: ünïcode\n\nWhy.\n\nRefs: 1', done), foreign);
  const signer = { author: US, signOff: true };
  const signed = await signCommits(mirror, head, signer);
  expect(await log(signed, '%H')).toEqual(expect.arrayContaining([published, foreign, done]));
  expect(await log(signed, '%B')).toEqual(
    expect.arrayContaining([`Merge\n\n${SIGN_OFF}\n`, `fix: ünïcode\n\nWhy.\n\nRefs: 1\n${SIGN_OFF}\n`]),
  );
  expect(await log(signed, '%T %an %at %ct')).toEqual(await log(head, '%T %an %at %ct'));
  expect([await signCommits(mirror, head, signer), await signCommits(mirror, signed, signer)]).toEqual([
    signed,
    signed,
  ]);
  expect(await signCommits(mirror, head, { author: US, signOff: false })).toBe(head);
});

test('a commit from a take-over keeps its author, and is left alone if that person signed it', async () => {
  const { home, sim, owner, mirror, base, commit, log } = await openMirror();
  await owner.addRules(REPO, ['required_signatures']);
  await owner.addSigningKey(makeSshKey(join(home, '.ssh/ours')));
  await actAs(sim.url, 'other', 'write').addSigningKey(makeSshKey(join(home, '.ssh/theirs')));
  const theirs = { author: OTHER, signOff: false, signingKey: '~/.ssh/theirs' };
  const own = await signCommits(mirror, await commit(OTHER, 'Signed by hand', base), theirs);
  const byHand = await commit(OTHER, 'By hand', own);
  await mirror.setRefs({ 'refs/items/1/takeover-1/a': await commit(US, 'Nightcrew checkpoint', byHand) });
  const signer = { author: US, signOff: true, signingKey: '~/.ssh/ours' };
  const signed = await signCommits(mirror, await commit(US, 'Finish', byHand), signer, 'refs/items/1/takeover-*');
  expect(await log(signed, '%an %cn %B')).toEqual([
    `Zoë Zoë Finish\n\n${SIGN_OFF}\n`,
    `Other Zoë By hand\n\n${SIGN_OFF}\n`,
    'Other Other Signed by hand\n',
  ]);
  expect(await mirror.contains(signed, own)).toBe(true);
  expect((await mirror.push(signed, 'work')).ok).toBe(true);

  // Somebody else's key does not vouch for us.
  const borrowed = await signCommits(mirror, await commit(US, 'More', base), { ...theirs, author: US });
  expect((await mirror.push(borrowed, 'more')).stderr).toContain('verified signatures');
});

test('a GPG signature counts once its key is registered, and a rebase would lose it', async () => {
  const { owner, mirror, base, commit } = await openMirror();
  const { env, publicKey } = makeGpgKey(US.email);
  vi.stubEnv('GNUPGHOME', env.GNUPGHOME);
  const protection = `/repos/${REPO}/branches/main/protection`;
  const none = { required_status_checks: null, required_pull_request_reviews: null, restrictions: null };
  await owner.call('PUT', protection, { ...none, enforce_admins: true });
  await owner.call('POST', `${protection}/required_signatures`);
  const signer = { author: US, signOff: false, signingKey: US.email };
  await mirror.push(await signCommits(mirror, await commit(US, 'Work', base), signer), 'work');
  const pull = await owner.openPull(REPO, { head: 'work' });
  await expect(owner.merge(REPO, pull)).rejects.toThrow('verified signatures');
  expect((await owner.pull(REPO, pull)).mergeable_state).toBe('blocked');
  const { key_id } = await owner.addSigningKey(publicKey);
  expect((await sign(US.email, Buffer.from('x'))).keyId).toBe(key_id);
  await expect(owner.merge(REPO, pull, 'rebase')).rejects.toThrow('cannot be automatically signed');
  await expect(owner.merge(REPO, pull)).resolves.toHaveLength(40);
});

test('a key that cannot be used says why, and asks nobody', async () => {
  const home = emptyHome();
  const refusal = (key) => expect(sign(key, Buffer.from('x'))).rejects;
  await refusal('~/.ssh/none').toThrow(/does not exist.*ssh-keygen/);
  makeSshKey(join(home, '.ssh/locked'), 'a passphrase');
  await refusal('~/.ssh/locked').toThrow('wants a passphrase');
  makeSshKey(join(home, 'dotfiles/key'));
  symlinkSync(join(home, 'dotfiles/key'), join(home, '.ssh/linked'));
  await refusal('~/.ssh/linked').toThrow('an agent could read it');
  mkdirSync(join(home, '.ssh/folder'));
  await refusal('~/.ssh/folder').toThrow('cannot sign: ');

  vi.stubEnv('GNUPGHOME', makeGpgKey(US.email, 'a passphrase').env.GNUPGHOME);
  await refusal(US.email).toThrow('wants a passphrase');
  await refusal('id_ed25519').toThrow('gpg --list-secret-keys');
  vi.stubEnv('PATH', home);
  await refusal(US.email).toThrow('needs gpg');
});
