import { expect, test } from 'vitest';
import { eventually, REPO } from '../support/crew.ts';
import { obliging } from '../support/puppet.ts';
import { startCi, startGatedCrew } from './support.ts';

const AUTOPILOT = { labels: ['autopilot'] };

test('a check that fails once costs no agent, and one that main has too waits until main is mended', async () => {
  const crew = await startGatedCrew({ autopilot: { checksGraceSeconds: 600 } });
  const { owner } = crew;
  const { sha: base } = await owner.call('GET', `/repos/${REPO}/commits/main`);
  await owner.setCheckRun(REPO, base, { conclusion: 'failure' });
  // Twice on the old base, and once more by chance on the new.
  const conclusions = ['failure', 'failure', 'failure', 'success'];
  startCi(crew, () => ({ conclusion: conclusions.shift() }));
  const pull = await crew.untilPull(await crew.ask('Add a thing', AUTOPILOT));
  const why = /Autopilot stopped.*fails on the base branch `main` too.*resumes by itself/;
  await eventually(async () => expect((await crew.said(pull)).at(-1)).toMatch(why));
  expect(await crew.cli('digest')).toMatch(why);

  await owner.setCheckRun(REPO, await owner.commit(REPO, 'main', { mended: '1' }), { conclusion: 'success' });
  // The stop is stored, and a new process need not wait for its view of `main` to expire.
  await crew.restart();
  await crew.untilMerged(pull);
  expect([crew.stages(), conclusions]).toEqual([['build', 'review'], []]);
});

test("a token that may not run jobs again leaves them to an agent, and a person's green re-run resumes autopilot", async () => {
  const crew = await startGatedCrew({
    autopilot: { checksGraceSeconds: 600 },
    play: (run) => (run.stage === 'fix-ci' ? { outcome: 'reply', body: 'It is flaky.' } : obliging(run)),
  });
  const reply = { status: 403, body: { message: 'Resource not accessible by personal access token' } };
  crew.sim.inject({ path: /rerun-failed-jobs$/, reply });
  startCi(crew, () => ({ conclusion: 'failure' }));
  const pull = await crew.untilPull(await crew.ask('Add a thing', AUTOPILOT));
  await eventually(async () => expect((await crew.said(pull)).at(-1)).toMatch(/It is flaky.*Autopilot stopped/s));

  await crew.owner.setCheckRun(REPO, await crew.headOf(pull), { conclusion: 'success' });
  await crew.untilMerged(pull);
  expect(crew.stages()).toEqual(['build', 'review', 'fix-ci']);
  expect(crew.sim.requests.filter(({ path }) => path.endsWith('/rerun-failed-jobs'))).toHaveLength(1);
});
