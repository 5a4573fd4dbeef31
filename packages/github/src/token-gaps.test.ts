import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { GitHub } from './github.ts';

const ENOUGH = { contents: 'write', issues: 'write', pull_requests: 'write', actions: 'write', statuses: 'read' };
const OTHER_APPS = /^warning: .*other apps/;

const sim = await startCheckedSimulator();
beforeAll(async () => {
  const owner = actAs(sim.url, 'acme', 'admin');
  for (const name of ['public', 'private']) await owner.createRepo(name);
  await owner.call('PATCH', '/repos/acme/private', { private: true });
});
afterAll(() => sim.close());

test.each([
  ['private', { scopes: ['repo', 'workflow'] }, []],
  ['public', { scopes: ['public_repo'] }, [/^warning: .*"workflow" scope/]],
  ['public', { scopes: ['read:org'] }, [/^fatal: .*"repo" scope/]],
  ['public', { scopes: [] }, [/^fatal: .*cannot push/]],
  ['public', { permissions: ENOUGH }, []],
  ['public', { permissions: ENOUGH, repos: ['acme/private'] }, [/^fatal: .*access to this repository/]],
  ['private', { permissions: { ...ENOUGH, contents: 'read' } }, [/^fatal: .*cannot push.*Contents/]],
  [
    'public',
    { permissions: { ...ENOUGH, issues: 'read', pull_requests: 'read' } },
    [/^fatal: .*Issues/, /^fatal: .*Pull requests/],
  ],
  ['private', { permissions: ENOUGH }, [OTHER_APPS]],
  [
    'private',
    { permissions: { ...ENOUGH, actions: 'read' } },
    [OTHER_APPS, /^warning: .*re-run.*write access to Actions/],
  ],
  [
    'private',
    { permissions: { ...ENOUGH, actions: undefined, statuses: undefined } },
    [/^warning: .*cannot read CI.*Actions and Commit statuses/, /re-run/],
  ],
])("on a %s repository, an administrator's token with %j lacks %s", async (name, limits, expected) => {
  const token = sim.createToken({ login: 'acme', role: 'admin', ...limits });
  const github = new GitHub({ apiUrl: sim.url, token });
  const before = sim.requests.length;
  const gaps = await github.tokenGaps(await github.verifyRepository(await github.account(), `acme/${name}`));
  expect(gaps.map(({ fatal, problem }) => `${fatal ? 'fatal' : 'warning'}: ${problem}`)).toEqual(
    expected.map((pattern) => expect.stringMatching(pattern)),
  );
  expect(sim.requests.slice(before).filter(({ method, status }) => method !== 'GET' && status < 400)).toEqual([]);
});
