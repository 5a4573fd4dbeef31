import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { expectRefusal, newMachine } from '../support/machine.ts';
import { obliging } from '../support/puppet.ts';
import { expectSigned, startReceiver } from './receiver.ts';

const SECRET = 'a-signing-secret';
const TITLE = 'Café <!channel> @here $(echo >ran) `echo >ran`; echo >ran';

/** A zone where it is about noon, so that no test sees the day change. */
const offset = new Date().getUTCHours() - 12;
const TZ = `Etc/GMT${offset < 0 ? '' : '+'}${offset}`;

test('each receiver hears of an issue’s night once, hooks run, and a silent receiver holds up nothing', async () => {
  const [webhook, ntfy, slack] = [await startReceiver(), await startReceiver(), await startReceiver()];
  const silent = await startReceiver(() => new Promise(() => {}));
  const receivers = {
    silent: { type: 'webhook', url: `${silent.url}/private-path` },
    ci: { type: 'webhook', url: webhook.url, secretEnv: 'CI_SECRET' },
    phone: { type: 'ntfy', url: `${ntfy.url}/night`, events: ['needs-person'] },
    team: { type: 'slack', url: '$SLACK_URL', events: ['merged'] },
  };
  const crew = await startCrew({
    env: { CI_SECRET: SECRET, SLACK_URL: `${slack.url}/private-path`, TZ },
    config: { notify: { receivers }, jobs: { attempts: 1 }, worker: { passEnv: ['GITHUB_TOKEN'] } },
    repo: {
      hooks: {
        afterPullOpened: 'env >> "$HOME/opened"; echo no preview; exit 3',
        beforeWorktreeRemoved: '{ env; cat issue-1.txt; } > "$HOME/removed"; exit 1',
      },
    },
  });
  const { owner, machine } = crew;
  const written = (name) => readFileSync(join(machine.dir, name), 'utf8');
  webhook.answer = async (call) => {
    call.onGitHub = { labels: await owner.labels(REPO, 1), comments: await crew.said(1) };
    return 200;
  };

  const issue = await crew.ask(TITLE);
  await webhook.until('needs-person');
  await eventually(() =>
    expect(webhook.calls[0].onGitHub).toEqual({
      labels: ['pending/human'],
      comments: [expect.stringContaining('A plan')],
    }),
  );
  await crew.label(issue);
  const pull = await crew.untilPull(issue);
  await owner.merge(REPO, pull, 'squash');
  await webhook.until('needs-person', 'pull-opened', 'merged');
  const item = { name: 'acme/shop#1', title: TITLE, branch: 'feature/issue-1' };
  const onPull = { ...item, pull, url: expect.stringMatching(/\/acme\/shop\/pull\/2$/) };
  expect(webhook.notices()).toMatchObject([
    { reason: 'design', text: 'A plan for #1.', item: { ...item, pull: null } },
    { text: 'Did the build.', item: onPull },
    { item: onPull },
  ]);

  await ntfy.untilCalls(2);
  expect(ntfy.calls[1].body).toMatchObject({ topic: 'night', message: `${TITLE}\n\nDid the build.` });
  await slack.untilCalls(1);
  expect(slack.calls[0].raw).toContain('&lt;!channel&gt;');

  await eventually(() => expect(existsSync(crew.runs[0].cwd)).toBe(false));
  expect(written('removed')).toContain(`NIGHTCREW_WORKTREE=${crew.runs[0].cwd}\n`);
  expect(written('removed')).toMatch(/\nbuild\n$/);
  await crew.process.printed(/The afterPullOpened hook was given up: it exited with status 3: no preview/);
  expect(written('opened').match(/^NIGHTCREW_PULL=2$/gm)).toHaveLength(3);
  expect(written('opened')).toContain(`NIGHTCREW_TITLE=${TITLE}\n`);
  expect(existsSync(join(machine.home, 'controller', 'ran'))).toBe(false);
  for (const secret of [owner.token, SECRET, 'private-path'])
    expect(written('opened') + written('removed') + crew.process.output).not.toContain(secret);

  crew.puppet.play = (run) => run.ended;
  const stopped = await crew.ask('Never mind');
  await crew.untilRun(3);
  await crew.cli('cancel', stopped);
  crew.puppet.play = () => Promise.reject(new Error('Out of ideas'));
  await crew.ask('Too hard');
  await webhook.until('needs-person', 'pull-opened', 'merged', 'failed');
  expect(webhook.notices()[3].text).toContain('Out of ideas');

  expect(await crew.cli('digest')).toMatch(/1 merged, 2 waiting.*Too hard\n {4}failed: .*Never mind\n {4}was stopped/s);
  crew.configure({ notify: { receivers, digestAt: '06:00' } });
  await crew.restart();
  await webhook.until('needs-person', 'pull-opened', 'merged', 'failed', 'digest');
  expect(webhook.notices()[4].digest).toMatchObject({
    merged: [{ item: 'acme/shop#1', url: onPull.url }],
    waiting: [{ reason: 'failure' }, { reason: 'stopped' }],
    cost: { runs: 4 },
  });

  await crew.restart();
  crew.puppet.play = obliging;
  await crew.ask();
  await webhook.until('needs-person', 'pull-opened', 'merged', 'failed', 'digest', 'needs-person');
  expectSigned(webhook, SECRET);
  expect(silent.calls).not.toEqual([]);
});

test('a requester is asked in place of people, under one id through refusals and a crash', async () => {
  const people = await startReceiver();
  const bot = await startReceiver(() => 503);
  const requesters = [{ login: 'support', marker: '<!-- ticket -->', webhook: '$BOT_URL', secretEnv: 'BOT_SECRET' }];
  const crew = await startCrew({
    boot: true,
    env: { BOT_URL: bot.url, BOT_SECRET: SECRET },
    config: { notify: { receivers: { people: { type: 'webhook', url: people.url } } } },
    repo: { skipDesign: true, requesters },
    play: () => ({ outcome: 'blocked', body: 'Which currency?' }),
  });
  const support = crew.as('support', 'triage');
  const issue = await support.openIssue(REPO, { title: 'Refunds', body: 'Add them.\n<!-- ticket -->' });
  await support.addLabels(REPO, issue, 'pending/agent');
  await crew.process.printed(/will be tried again.*it answered 503/);
  await crew.stop('SIGKILL');
  const refused = bot.calls.length;
  bot.answer = () => 200;
  await crew.start();
  await eventually(() => expect(bot.calls.length).toBeGreaterThan(refused));
  expect(bot.notices()).toMatchObject([{ event: 'needs-person', reason: 'question', text: 'Which currency?' }]);

  crew.puppet.play = obliging;
  await support.comment(REPO, issue, 'Euros.');
  await support.addLabels(REPO, issue, 'pending/agent');
  await bot.until('needs-person', 'needs-person');
  const { text, item } = bot.notices()[1];
  expect(text).toBe('Did the build.');
  await crew.owner.merge(REPO, item.pull, 'squash');
  await bot.until('needs-person', 'needs-person', 'merged');
  await people.until('pull-opened', 'merged');
  expectSigned(bot, SECRET);
});

test('a receiver whose variable is not set stops the start, and a bad --since is refused', async () => {
  const github = await startReceiver();
  const machine = newMachine({ GITHUB_API_URL: github.url, GITHUB_TOKEN: 'a-token' });
  machine.configure({ repos: [REPO], notify: { receivers: { team: { type: 'slack', url: '$SLACK_URL' } } } });
  expectRefusal(await machine.run(['start', '--no-worker']), 2, /team need the variable SLACK_URL/);
  expectRefusal(await machine.run(['digest', '--since', 'last night']), 2, /--since must be a span/);
});
