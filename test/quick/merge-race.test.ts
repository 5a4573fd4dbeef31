import { expect, test } from 'vitest';
import { mergeCalls, startGatedCrew } from '../review/support.ts';
import { REPO } from '../support/crew.ts';

test('a push between the last check and the merge forces a new review', async () => {
  const crew = await startGatedCrew({ autopilot: {} });
  const before = () => crew.owner.commit(REPO, 'feature/issue-1', { 'sneaked.txt': 'after the last check' });
  crew.sim.inject({ method: 'PUT', path: /\/merge$/, times: 1, before });
  await crew.ask('Race', { labels: ['autopilot'] });
  await crew.untilMerged(2);
  await crew.settled();
  expect(mergeCalls(crew).map(({ status }) => status)).toEqual([409, 200]);
  expect(crew.stages()).toEqual(['build', 'review', 'review']);
  expect(crew.runs[2].prompt).toContain('after the last check');
  expect((await crew.owner.request('GET', `/repos/${REPO}/branches/feature/issue-1`)).status).toBe(404);
});
