import { expect, test } from 'vitest';
import { mergeCalls, startGatedCrew } from '../review/support.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { obliging } from '../support/puppet.ts';

const rename = ({ owner }, from, to) => owner.call('POST', `/repos/${REPO}/branches/${from}/rename`, { new_name: to });

test('work goes on, and none is repeated, however often the default branch is renamed', async () => {
  const crew = await startGatedCrew({
    autopilot: {},
    async play(run) {
      if (run.stage === 'build') await rename(crew, 'main', 'trunk');
      if (run.stage === 'review' && crew.runs.length === 2) await rename(crew, 'stable', 'next');
      return obliging(run);
    },
  });
  // Between the push and the pull request.
  crew.sim.inject({ method: 'POST', path: /\/pulls$/, times: 1, before: () => rename(crew, 'trunk', 'stable') });
  const issue = await crew.ask();
  const pull = await crew.untilPull(issue);
  expect(crew.stages()).toEqual(['build', 'review']);

  // Between two jobs, with the pull request open.
  await rename(crew, 'next', 'last');
  await crew.owner.comment(REPO, pull, 'One more thing.');
  await crew.label(pull);
  await crew.untilRun(4);
  await crew.untilLabels(pull, 'pending/human');
  await rename(crew, 'last', 'final');
  await crew.label(pull, 'autopilot');
  await crew.untilMerged(pull);
  expect(crew.stages()).toEqual(['build', 'review', 'revise', 'review']);
  expect(mergeCalls(crew)).toHaveLength(1);
  expect(await crew.owner.readFile(REPO, 'issue-1.txt', 'final')).toBe('build\nrevise\n');
});

test("a late events feed and GitHub's own faults in a push neither lose a request nor repeat it", async () => {
  const crew = await startCrew({ repo: { skipDesign: true }, config: { github: { relistSeconds: 1 } } });
  await crew.settled();
  const catchUp = crew.sim.holdEventFeed();
  for (const rejectPush of [
    'Internal Server Error',
    'Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.',
  ])
    crew.sim.inject({ path: /git-receive-pack$/, times: 1, rejectPush });
  const issue = await crew.ask();
  await eventually(async () =>
    expect([...(await crew.owner.pulls(REPO)), ...(await crew.said(issue))]).not.toEqual([]),
  );
  expect((await crew.said(issue)).join()).not.toContain('remote rejected');
  const pull = await crew.untilPull(issue);
  catchUp();
  await crew.settled();
  expect(crew.runs).toHaveLength(1);
  expect(await crew.owner.labels(REPO, pull)).toEqual(['pending/human']);
});
