import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test } from 'vitest';
import { GitHub } from './github.ts';

const REPO = 'acme/shop';

test('failed jobs run again once, after their workflow has ended, also when the answer is lost', async () => {
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  await owner.createRepo('shop');
  const { sha } = await owner.call('GET', `/repos/${REPO}/commits/main`);
  const pacing = { requestsPerMinute: 6000, writeIntervalMs: 0 };
  const { reruns } = new GitHub({ apiUrl: sim.url, token: owner.token, pacing }).repo(REPO);
  const report = async (name, conclusion) => (await owner.setCheckRun(REPO, sha, { name, conclusion })).id;
  const stateOf = async (id) => (await reruns.on(sha)).get(id);

  const first = await report('test', 'failure');
  await report('lint');
  expect(await stateOf(first)).toBe('running');
  const second = await report('lint', 'timed_out');
  expect(await stateOf(first)).toBe('ready');

  sim.inject({ method: 'POST', path: /rerun-failed-jobs$/, times: 1, drop: true });
  await expect(reruns.start(sha, [first, second])).rejects.toMatchObject({ kind: 'unclear' });
  const [again] = [await report('test', 'failure'), await report('lint', 'success')];
  await reruns.start(sha, [first, second, again]);
  expect(sim.requests.filter(({ path }) => path.endsWith('/rerun-failed-jobs'))).toHaveLength(1);
  // A reading of the checks that is a moment old still shows the first job.
  expect([await stateOf(first), await stateOf(again)]).toEqual(['running', 'spent']);

  sim.inject({ path: /\/actions\/runs$/, reply: { status: 403, body: { message: 'Resource not accessible' } } });
  expect(await reruns.on(sha)).toEqual(new Map());
});
