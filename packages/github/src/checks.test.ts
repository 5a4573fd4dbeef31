import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test } from 'vitest';
import { GitHub } from './github.ts';

/** A private repository, as a fine-grained token with these permissions sees it. */
async function privateShop(permissions) {
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  const name = await owner.createRepo('shop');
  await owner.call('PATCH', `/repos/${name}`, { private: true });
  const { sha } = (await owner.call('GET', `/repos/${name}/branches/main`)).commit;
  const token = sim.createToken({ login: 'bot', role: 'admin', permissions: { contents: 'read', ...permissions } });
  const github = new GitHub({ apiUrl: sim.url, token, pacing: { requestsPerMinute: 60_000, writeIntervalMs: 0 } });
  const checks = () => github.repo(name).checks;
  return {
    sim,
    sha,
    checks,
    report: (run) => owner.setCheckRun(name, sha, run),
    setStatus: (context, state) => owner.call('POST', `/repos/${name}/statuses/${sha}`, { context, state }),
    states: async (fresh) => (await checks().on(sha, fresh)).map((check) => `${check.name}: ${check.state}`),
    counted: () => sim.requests.filter(({ login, counted }) => login === 'bot' && counted).length,
  };
}

test("a token that cannot read check runs sees Actions' jobs, their logs and statuses, for free while unchanged", async () => {
  const { sha, checks, report, setStatus, states, counted } = await privateShop({ actions: 'read', statuses: 'read' });
  await report({ name: 'test', conclusion: 'failure', log: 'not ok 1' });
  await setStatus('lint', 'success');
  expect(await states()).toEqual(['test: red', 'lint: green']);
  expect(await checks().log((await checks().on(sha))[0])).toBe('not ok 1');

  await report({ name: 'test', conclusion: 'success' });
  expect(await states()).toEqual(['test: green', 'lint: green']);
  const before = counted();
  expect(await checks().ifReadable(sha)).toEqual(await checks().on(sha));
  expect(counted()).toBe(before);
});

test('a check by another app that has not passed is never taken for none', async () => {
  const { sim, report, states } = await privateShop({ actions: 'read', statuses: 'read' });
  sim.inject({ path: /actions\/runs$/, reply: { status: 200, body: { total_count: 0, workflow_runs: [] } } });
  expect(await states()).toEqual([]);
  await report({ name: 'elsewhere', conclusion: 'failure' });
  expect(await states(true)).toEqual(['checks by other apps, which the token cannot read: pending']);
  // With nothing else to show, a pass would read as CI that has not started.
  await report({ name: 'elsewhere', conclusion: 'success' });
  expect(await states(true)).toEqual(['checks by other apps, which the token cannot read: green']);
});

test('a workflow that has not passed counts even if no job shows it', async () => {
  const { sim, report, states } = await privateShop({ actions: 'read', statuses: 'read' });
  sim.inject({ path: /jobs$/, reply: { status: 200, body: { total_count: 0, jobs: [] } } });
  await report({ name: 'test', conclusion: 'failure' });
  expect(await states()).toEqual(['CI: red']);
});

test('what a token cannot read at all is pending, and is not asked for again', async () => {
  const { sha, checks, states, counted } = await privateShop({});
  expect(await states()).toEqual([
    'check runs, which the token cannot read: pending',
    'commit statuses, which the token cannot read: pending',
  ]);
  const before = counted();
  expect(await checks().ifReadable(sha)).toBeNull();
  expect(await checks().on('b'.repeat(40))).toMatchObject([{ state: 'pending' }, { state: 'pending' }]);
  expect(counted()).toBe(before);
});
