import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { deliver, WEBHOOK_SECRET, webhookUrlIn } from '../support/webhook.ts';

const FEED = /\/issues\/events$/;

test('with polling slowed to an hour, signed webhooks start the work and its repair', async () => {
  const crew = await startCrew({
    repo: { skipDesign: true, repair: true },
    config: { github: { pollSeconds: 3600, relistSeconds: 3600, webhookPort: 0 } },
  });
  const { sim, owner, machine } = crew;
  expect(webhookUrlIn(crew.process.output)).toBeUndefined();
  await crew.stop();
  const secretFile = join(machine.dir, 'secret');
  writeFileSync(secretFile, `${WEBHOOK_SECRET}\r\n`);
  sim.requests.length = 0;
  await crew.start({ GITHUB_WEBHOOK_SECRET_FILE: secretFile });
  const url = await eventually(() => webhookUrlIn(crew.process.output) ?? expect.fail('no address yet'));
  // A start reads the feed twice: once for itself, and once before listing.
  const feedReads = () => sim.requests.filter(({ path }) => FEED.test(path)).length;
  await eventually(() => expect(feedReads()).toBe(2));

  const repository = { id: (await owner.call('GET', `/repos/${REPO}`)).id };
  const labelled = { action: 'labeled', repository, issue: { number: 1, title: 'Café' } };
  expect(await deliver(url, 'issues', labelled, null)).toBe(401);
  expect(await deliver(url, 'issues', labelled, 'another-secret')).toBe(401);
  expect(await deliver(url, 'issues', '{"cut')).toBe(400);
  // The refusal may close the connection while the body is still on its way.
  const tooLarge = { ...labelled, padding: 'x'.repeat(3 * 1024 * 1024) };
  expect(await deliver(url, 'issues', tooLarge).catch(() => 413)).toBe(413);
  expect(await deliver(url, 'ping', { zen: 'Hello' })).toBe(202);
  expect(await deliver(url, 'issues', { ...labelled, repository: { id: 1 } })).toBe(202);
  for (const path of ['/', '/healthz', '/webhook']) expect((await fetch(new URL(path, url))).status).toBe(404);
  expect(feedReads()).toBe(2);

  // The feed lags: the first look finds nothing.
  sim.inject({ path: FEED, times: 1, reply: { status: 200, body: [] } });
  const issue = await crew.ask();
  expect(await deliver(url, 'issues', labelled)).toBe(202);
  const pull = await crew.untilPull(issue);

  const { head } = await owner.call('GET', `/repos/${REPO}/pulls/${pull}`);
  await owner.call('POST', `/repos/${REPO}/statuses/${head.sha}`, { state: 'failure', context: 'ci' });
  expect(await deliver(url, 'status', { repository, sha: head.sha })).toBe(202);
  expect((await crew.untilRun(2)).stage).toBe('fix-ci');
});
