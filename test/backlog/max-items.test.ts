import { expect, test } from 'vitest';
import { startGatedCrew } from '../review/support.ts';
import { REPO, startCrew } from '../support/crew.ts';

test('--max-items starts the most urgent, publishes their work and exits, leaving the rest queued', async () => {
  const crew = await startCrew({
    boot: true,
    repo: { skipDesign: true },
    config: { worker: { slots: 3 } },
    args: ['--max-items', '2'],
    async before({ ask }) {
      for (const priority of ['p3', 'p1', 'p0']) await ask(priority, { labels: [`priority/${priority}`] });
    },
  });
  expect((await crew.process).exitCode).toBe(0);
  expect(crew.runs.map(({ number }) => number).sort()).toEqual([2, 3]);
  const pulls = await crew.owner.pulls(REPO);
  expect(pulls.map(({ labels }) => labels.map(({ name }) => name))).toEqual([['pending/human'], ['pending/human']]);
  expect(await crew.owner.labels(REPO, 1)).toContain('pending/agent');
  expect(JSON.parse(await crew.cli('plan', '--json')).jobs).toMatchObject([
    { item: `${REPO}#1`, because: 'it is in the queue', waitingFor: null },
  ]);
});

test('--max-items sees an item on autopilot through its review to the merge', async () => {
  const crew = await startGatedCrew({ autopilot: {}, args: ['--max-items', '1'] });
  const issue = await crew.owner.openIssue(REPO, { title: 'Hand over', labels: ['autopilot'] });
  expect((await crew.process).exitCode).toBe(0);
  expect(crew.stages()).toEqual(['build', 'review']);
  expect(await crew.owner.pulls(REPO, 'all')).toMatchObject([{ merged_at: expect.any(String) }]);
  expect(await crew.owner.labels(REPO, issue)).toContain('Done');
});

test('--max-items exits when its item is split, and leaves the parts for the next run', async () => {
  const split = { outcome: 'split', body: 'Too much at once.', issues: [{ title: 'Part' }] };
  const crew = await startCrew({ repo: { skipDesign: true }, args: ['--max-items', '1'], play: () => split });
  const issue = await crew.ask('Large');
  expect((await crew.process).exitCode).toBe(0);
  expect([crew.runs.length, await crew.owner.labels(REPO, issue)]).toEqual([1, ['pending/blocked']]);
});
