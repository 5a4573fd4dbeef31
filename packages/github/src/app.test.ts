import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AppCredential, GitHub } from './index.ts';

async function verify(github, ...names) {
  const account = await github.account();
  for (const name of names) await github.verifyRepository(account, name);
  return account;
}

async function setUp(settings = {}) {
  const sim = await startCheckedSimulator();
  onTestFinished(() => {
    vi.useRealTimers();
    return sim.close();
  });
  for (const owner of ['acme', 'other']) await actAs(sim.url, owner, 'admin').createRepo('shop');
  const app = sim.registerApp({ slug: 'crew', owners: ['acme'], ...settings });
  const connect = ({ privateKey } = app) =>
    new GitHub({
      apiUrl: sim.url,
      token: new AppCredential({ apiUrl: sim.url, id: String(app.id), privateKey }),
      pacing: { requestsPerMinute: 6000, writeIntervalMs: 0 },
    });
  return { sim, app, connect, github: connect() };
}

const label = (name) => ({ name, color: 'ffffff', description: '' });

test("acts as the App's bot, with one token for each owner", async () => {
  const { sim, github } = await setUp({ owners: ['acme', 'other'] });
  expect((await verify(github, 'acme/shop', 'other/shop')).login).toBe('crew[bot]');
  for (const name of ['acme/shop', 'other/shop']) await github.repo(name).ensureLabel(label('ours'));
  expect(sim.issuedTokens()).toHaveLength(2);
  expect([...github.credential.secrets]).toEqual(expect.arrayContaining(sim.issuedTokens()));
  expect((await github.credential.grant('OTHER')).token).toBe(sim.issuedTokens()[1]);
});

test('looking for an installation again and again adds nothing to the secrets, of which only so many are kept', async () => {
  const { github } = await setUp();
  await github.credential.grant('acme/shop');
  const secrets = [...github.credential.secrets];
  for (const _ of [1, 2, 3]) await expect(github.credential.grant('other/shop')).rejects.toThrow('not installed');
  expect([...github.credential.secrets]).toEqual(secrets);
});

test('renews a token once, before it expires', async () => {
  const { sim, github } = await setUp();
  const api = github.repo('acme/shop');
  await api.labels();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 50 * 60_000 });
  await api.labels();
  expect(sim.issuedTokens()).toHaveLength(1);
  vi.setSystemTime(Date.now() + 6 * 60_000);
  await Promise.all([api.labels(), api.details(), api.branchName('main')]);
  expect(sim.issuedTokens()).toHaveLength(2);
  expect(sim.requests.filter(({ status }) => status === 401)).toEqual([]);
});

test('repeats a refused write with a new token', async () => {
  const { sim, github } = await setUp();
  const api = github.repo('acme/shop');
  await api.labels();
  sim.revokeToken(sim.issuedTokens()[0]);
  await api.ensureLabel(label('ours'));
  expect(await api.labels()).toContain('ours');
});

test('waits while the App is uninstalled, and finds its new installation', async () => {
  const { app, github } = await setUp();
  const api = github.repo('acme/shop');
  await api.details();
  app.uninstall('acme');
  await expect(api.details()).rejects.toMatchObject({
    passing: true,
    message: expect.stringContaining('removed or suspended'),
  });
  app.install('acme');
  expect(await api.details()).toMatchObject({ name: 'acme/shop' });
});

test('says what is wrong with the key, the installation or its permissions', async () => {
  const { sim, connect, github } = await setUp({ permissions: { contents: 'read', issues: 'write' } });
  const wrongKey = connect(sim.registerApp({ slug: 'else', owners: [] }));
  await expect(verify(wrongKey)).rejects.toThrow(/could not be decoded.*GITHUB_APP_ID/);
  await expect(verify(github, 'other/shop')).rejects.toThrow('The App is not installed on other/shop');
  await expect(verify(github, 'acme/shop')).rejects.toThrow('cannot write contents, pull_requests on acme/shop');
});
