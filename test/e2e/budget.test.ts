import { secondaryRateLimit } from '@nightcrew/github-sim';
import { expect, test } from 'vitest';
import { watchBoard } from '../board/watch.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';

const PULLS = 50;
const BUDGET = 1200;

test('fifty idle pull requests and ten open pages cost no quota, and all wait out a rate limit', async () => {
  const crew = await startCrew({
    args: ['--no-worker'],
    env: { GITHUB_TOKEN: 'sim_bot_write' },
    config: { github: { pollSeconds: 0.5, requestsPerMinute: BUDGET } },
    // No worker ever takes the reviews, so each pull request is watched for as long as the test lasts.
    repo: { review: { agents: ['critic'] } },
    async before({ owner }) {
      const sha = await owner.commit(REPO, 'change', { 'change.txt': 'x' });
      for (let count = 0; count < PULLS; count++) {
        await owner.call('POST', `/repos/${REPO}/git/refs`, { ref: `refs/heads/change-${count}`, sha });
        await owner.addLabels(REPO, await owner.openPull(REPO, { head: `change-${count}` }), 'pending/review');
      }
    },
  });
  const ours = () => crew.sim.requests.filter(({ login }) => login === 'bot');
  const pages = Array.from({ length: 10 }, () => watchBoard(crew));
  for (const { api } of pages) api.page.overview.subscribe(undefined, {});
  await eventually(() => expect(pages.map(({ entries }) => entries.size)).toEqual(Array(10).fill(PULLS)));

  await eventually(() => {
    const recent = ours().slice(ours().findLastIndex(({ counted }) => counted) + 1);
    const looked = new Set(recent.flatMap(({ path }) => /\/pulls\/(\d+)/.exec(path)?.[1] ?? []));
    expect(looked.size).toBe(PULLS);
  });
  // A quarter of a minute's budget may be spent at once.
  const minutes = (ours().at(-1).at - ours()[0].at) / 60_000;
  expect(ours().length).toBeLessThanOrEqual(BUDGET * (0.25 + minutes));

  crew.sim.inject({ path: /./, login: 'bot', times: 1, reply: secondaryRateLimit(3) });
  const refused = await eventually(() => ours().find(({ status }) => status === 403) ?? expect.fail('Not refused yet'));
  await eventually(() => expect(ours().at(-1).at).toBeGreaterThan(refused.at + 3000));
  // Those that were already under way may still arrive.
  expect(ours().filter(({ at }) => at > refused.at && at < refused.at + 2900).length).toBeLessThanOrEqual(5);
});
