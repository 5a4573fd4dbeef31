import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test } from 'vitest';
import { GitHub } from './github.ts';

const REPO = 'acme/shop';

test('a failure yields to the run that an edit of the pull request starts, unless that skips the job', async () => {
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  await owner.createRepo('shop');
  const sha = await owner.commit(REPO, 'work', { a: '1' });
  const pull = await owner.openPull(REPO, { head: 'work' });
  const { checks, pulls } = new GitHub({ apiUrl: sim.url, token: owner.token }).repo(REPO);
  const report = (name, conclusion) => owner.setCheckRun(REPO, sha, { name, conclusion });

  await report('title', 'failure');
  await report('test', 'failure');
  await pulls.edit(pull, { title: 'feat: work' });
  await report('title', 'success');
  await report('test', 'skipped');
  expect((await owner.call('GET', `/repos/${REPO}/commits/${sha}/check-runs`)).total_count).toBe(4);
  const found = (await checks.on(sha)).map(({ name, state }) => `${name} ${state}`);
  expect(found.sort()).toEqual(['test green', 'test red', 'title green']);
});
