import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate, obliging } from '../support/puppet.ts';

test('ten issues run side by side, up to the slots, and each gets one pull request', async () => {
  const full = gate();
  let running = 0;
  let most = 0;
  const crew = await startCrew({
    repo: { skipDesign: true },
    config: { worker: { slots: 4 } },
    async play(run) {
      most = Math.max(most, ++running);
      await full.opened;
      running--;
      return obliging(run);
    },
  });
  const issues = [];
  for (let count = 0; count < 10; count++) issues.push(await crew.ask());
  await crew.untilRun(4);
  await eventually(async () => {
    const { jobs } = JSON.parse(await crew.cli('status', '--json'));
    expect(jobs.map(({ waitingFor }) => waitingFor)).toEqual([...Array(4).fill(null), ...Array(6).fill('a free slot')]);
  });
  full.open();

  for (const issue of issues) await crew.untilPull(issue);
  await crew.settled();
  expect(most).toBe(4);
  expect(crew.runs).toHaveLength(10);
  expect(new Set(crew.runs.slice(0, 4).map(({ env }) => env.PORT)).size).toBe(4);
  expect(await crew.owner.pulls(REPO, 'all')).toHaveLength(10);
});
