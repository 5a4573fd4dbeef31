import { expect, test } from 'vitest';
import { eventually, REPO } from '../support/crew.ts';
import { gate, obliging } from '../support/puppet.ts';
import { blocker, idsIn, reviewed, startCi, startGatedCrew } from './support.ts';

const answering = (run, verdict, body = 'See the test.') => idsIn(run).map((finding) => ({ finding, verdict, body }));

test('two reviewers work side by side; a finding is fixed, the rest are polished, and each round is summed up once', async () => {
  const bothReading = gate();
  const crew = await startGatedCrew({
    review: { agents: ['critic', 'second', 'puppet'], polish: true },
    async play(run) {
      if (run.stage !== 'review') return { ...obliging(run), verdicts: answering(run, 'fix').slice(0, 1) };
      if (crew.runs.length === 3) bothReading.open();
      await bothReading.opened;
      run.write('reviewer-was-here.txt', 'never published');
      if (run.read('issue-1.txt') !== 'build\n') return reviewed();
      const minor = { severity: 'minor', title: 'Elsewhere', body: 'cc @someone', path: 'README.md', line: 1 };
      return reviewed(
        blocker('Off by one', { path: 'issue-1.txt', line: 1 }),
        ...(run.agent === 'second' ? [minor] : []),
      );
    },
  });
  crew.sim.inject({ method: 'POST', path: /\/reviews$/, times: 1, drop: true });
  const pull = await crew.untilPull(await crew.ask());

  expect(crew.stages()).toEqual([
    'build',
    'review',
    'review',
    'revise',
    'review',
    'review',
    'polish',
    'review',
    'review',
  ]);
  expect(new Set(crew.runs.slice(0, 3).map(({ cwd }) => cwd)).size).toBe(3);
  expect(crew.runs[1].prompt).toContain('+build');
  expect(crew.runs[4].prompt).toContain('The author answered "fix": See the test.');
  expect(await crew.owner.readFile(REPO, 'reviewer-was-here.txt', 'feature/issue-1')).toBeUndefined();

  const summaries = (await crew.reviews(pull)).map(({ body }) => body);
  expect(summaries.map((body) => body.split('\n')[0])).toEqual([
    '## Review, round 1: 1 blocking finding',
    '## Review, round 2: passed',
    '## Review, round 3: passed',
  ]);
  expect(summaries[0]).toContain('Elsewhere');
  expect(summaries[0]).not.toContain('@someone');
  expect(await crew.owner.list(`/repos/${REPO}/pulls/${pull}/comments`)).toMatchObject([
    { path: 'issue-1.txt', line: 1 },
  ]);

  const { ledger } = await crew.history(pull);
  expect(ledger.rounds.at(-1)).toMatchObject({
    head: await crew.headOf(pull),
    base: expect.stringMatching(/^\w{40}$/),
  });
  expect(ledger.findings).toMatchObject([
    { id: 'F1', status: 'settled', rounds: [1] },
    { id: 'F2', severity: 'minor', status: 'settled' },
  ]);
  expect(await crew.cli('history', pull)).toMatch(/F1 .*settled.*Off by one/);
});

test('an author cannot clear its own blocker: disputes count as rounds, up to the cap, and a person starts a new count', async () => {
  let convinced = false;
  const crew = await startGatedCrew({
    review: { maxRounds: 2 },
    play(run) {
      if (run.stage === 'build') return obliging(run);
      if (run.stage === 'revise')
        return { outcome: 'reply', body: 'I disagree.', verdicts: answering(run, 'hallucination', 'LINE-3-GUARDS-IT') };
      return convinced
        ? reviewed()
        : reviewed(blocker(`Wording ${crew.runs.length}`, { id: idsIn(run)[0], path: 'issue-1.txt' }));
    },
  });
  const pull = await crew.untilPull(await crew.ask());
  expect(crew.stages()).toEqual(['build', 'review', 'revise', 'review']);
  expect((await crew.said(pull)).at(-1)).toMatch(
    /Stopped after 2 failed review rounds[\s\S]*F1[\s\S]*LINE-3-GUARDS-IT[\s\S]*narrowing/,
  );
  expect((await crew.history(pull)).ledger.findings).toMatchObject([{ id: 'F1', rounds: [1, 2], status: 'open' }]);

  await crew.label(pull);
  await crew.untilRun(8);
  await crew.untilLabels(pull, 'pending/human');
  convinced = true;
  await crew.label(pull, 'pending/review');
  await crew.untilLabels(pull, 'pending/human');
  const { rounds, findings } = (await crew.history(pull)).ledger;
  expect(rounds.map(({ outcome }) => outcome)).toEqual(['failed', 'failed', 'failed', 'failed', 'passed']);
  expect(new Set(rounds.map(({ head }) => head)).size).toBe(1);
  expect(findings).toMatchObject([{ status: 'settled' }]);
});

test('a reviewer that babbles, gives up or is missing is never a pass, and spends no round', async () => {
  const nonsense = [
    { outcome: 'reviewed', body: 'LGTM!' },
    'Sorry, I cannot.',
    { outcome: 'changed', findings: [] },
    { outcome: 'blocked', body: 'NO-ACCESS' },
  ];
  const crew = await startGatedCrew({
    autopilot: {},
    play: (run) => (run.stage === 'review' ? nonsense.shift() : obliging(run)),
  });
  const pull = await crew.untilPull(await crew.ask('Risky', { labels: ['autopilot'] }));
  expect(await crew.said(pull)).toEqual([expect.stringContaining('Not reviewed')]);
  await crew.label(pull, 'pending/review');
  await crew.untilLabels(pull, 'pending/human');
  expect((await crew.said(pull)).at(-1)).toContain('NO-ACCESS');

  crew.configure({
    repos: [{ name: REPO, agent: 'puppet', review: { agents: ['absent'] }, autopilot: { enabled: true } }],
  });
  await crew.restart();
  await crew.label(pull, 'pending/review');
  await eventually(async () =>
    expect((await crew.status()).jobs).toMatchObject([
      { stage: 'review', waitingFor: expect.stringContaining('no agent called absent') },
    ]),
  );
  expect((await crew.history(pull)).ledger.rounds.map(({ outcome }) => outcome)).toEqual([
    'abandoned',
    'abandoned',
    'open',
  ]);
  expect((await crew.owner.pull(REPO, pull)).merged).toBe(false);
});

test("a person's pull request can be sent to review, and a push during the review forces another", async () => {
  const crew = await startGatedCrew({
    async play(run) {
      if (!run.read('later.txt')) await crew.owner.commit(REPO, 'mine', { 'later.txt': 'pushed during the review' });
      return reviewed();
    },
  });
  await crew.owner.commit(REPO, 'mine', { 'first.txt': 'x' });
  const pull = await crew.owner.openPull(REPO, { head: 'mine' });
  await crew.label(pull, 'pending/review');
  await crew.untilLabels(pull, 'pending/human');
  expect((await crew.history(pull)).ledger.rounds).toMatchObject([
    { outcome: 'abandoned' },
    { outcome: 'passed', head: await crew.headOf(pull) },
  ]);
});

test("a fork's main is reviewed at its own commit, and ours does not move", async () => {
  const crew = await startGatedCrew({
    play: (run) => ({ ...reviewed(), body: `Read ${run.sh('git rev-parse HEAD')}` }),
  });
  const ours = async () => (await crew.owner.call('GET', `/repos/${REPO}/branches/main`)).commit.sha;
  const before = await ours();
  const outsider = crew.as('outsider', 'admin');
  const theirs = await outsider.commit(await outsider.fork(REPO), 'main', { 'theirs.txt': 'from the fork' });
  const pull = await outsider.openPull(REPO, { head: 'outsider:main' });
  await crew.label(pull, 'pending/review');
  await crew.untilLabels(pull, 'pending/human');
  const { runs, ledger } = await crew.history(pull);
  expect(runs).toMatchObject([{ result: { body: `Read ${theirs}` } }]);
  expect(ledger.rounds).toMatchObject([{ outcome: 'passed', head: theirs }]);
  expect(await ours()).toBe(before);
});

test("a bot's findings and a person's join the ledger and get replies, and the bot's outage is no approval", async () => {
  const crew = await startGatedCrew({
    review: { agents: [], bots: [{ login: 'lint[bot]', ping: '@lint review' }], reviseOnRequest: true },
    play: (run) => ({ ...obliging(run), verdicts: answering(run, 'fix') }),
  });
  const bot = crew.as('lint[bot]', 'triage');
  const pull = 2;
  const untilPing = (nth) =>
    eventually(async () => {
      const pings = (await crew.said(pull)).filter((body) => body.startsWith('@lint review'));
      expect(pings).toHaveLength(nth);
      return crew.headOf(pull);
    });
  await crew.ask();

  const comments = [{ path: 'issue-1.txt', line: 1, body: 'BOT-FOUND-THIS' }];
  await bot.call('POST', `/repos/${REPO}/pulls/${pull}/reviews`, {
    event: 'COMMENT',
    body: 'One problem.',
    commit_id: await untilPing(1),
    comments,
  });
  const head = await untilPing(2);
  expect(crew.runs[1].prompt).toContain('BOT-FOUND-THIS');
  const thread = await crew.owner.list(`/repos/${REPO}/pulls/${pull}/comments`);
  expect(thread[1]).toMatchObject({ in_reply_to_id: thread[0].id, body: expect.stringContaining('`fix`') });

  const working = await bot.comment(REPO, pull, 'Working on it…');
  await crew.untilWaiting(pull, 'lint[bot]');
  await bot.call('PATCH', `/repos/${REPO}/issues/comments/${working.id}`, {
    body: `All good.\n\nVERDICT: PASS ${head.slice(0, 7)}`,
  });
  await crew.untilLabels(pull, 'pending/human');

  await crew.as('writer', 'write').review(REPO, pull, 'REQUEST_CHANGES', 'PLEASE-RENAME');
  await untilPing(3);
  await bot.comment(REPO, pull, 'You have reached your usage limit.');
  await crew.untilLabels(pull, 'pending/human');
  expect((await crew.said(pull)).at(-1)).toContain('Not reviewed');
  const { rounds, findings } = (await crew.history(pull)).ledger;
  expect(rounds.map(({ outcome }) => outcome)).toEqual(['failed', 'passed', 'abandoned']);
  expect(findings.map(({ source, status }) => [source, status])).toEqual([
    ['lint[bot]', 'settled'],
    ['writer', 'settled'],
  ]);
});

test('a red check is fixed from its log, twice at most, and a conflict is merged and reviewed again', async () => {
  const crew = await startGatedCrew({
    play(run) {
      if (run.stage === 'resolve-conflict') run.write('issue-1.txt', 'both sides\n');
      return run.stage === 'resolve-conflict' ? { outcome: 'changed', body: 'Kept both.' } : obliging(run);
    },
  });
  let broken = true;
  startCi(crew, () => (broken ? { conclusion: 'failure', log: 'AssertionError: THE-LOG' } : { conclusion: 'success' }));
  await crew.ask();
  await eventually(async () => expect((await crew.said(2)).at(-1)).toContain('`ci` failed, after 2 tries'));
  expect(crew.stages()).toEqual(['build', 'review', 'fix-ci', 'review', 'fix-ci', 'review']);
  expect(crew.runs[2].prompt).toContain('THE-LOG');
  expect(crew.sim.requests.filter(({ path }) => path.endsWith('/rerun-failed-jobs'))).toHaveLength(3);

  broken = false;
  await crew.untilLabels(2, 'pending/human');
  await crew.label(2);
  await crew.untilLabels(2, 'pending/human');
  await crew.owner.commit(REPO, 'main', { 'issue-1.txt': 'the base has its own\n' });
  await crew.untilRun(10);
  await crew.untilLabels(2, 'pending/human');
  expect(crew.stages().slice(6)).toEqual(['revise', 'review', 'resolve-conflict', 'review']);
  await crew.owner.merge(REPO, 2);
  expect(await crew.owner.readFile(REPO, 'issue-1.txt')).toBe('both sides\n');
});
