import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate, obliging } from '../support/puppet.ts';

test('labels are created, and requests made before the first start or while it was down are found', async () => {
  const crew = await startCrew({
    async before({ owner, ask }) {
      await owner.call('POST', `/repos/${REPO}/labels`, { name: 'Pending/Agent', color: 'ffffff' });
      // The request is on the second page of every list.
      for (let count = 0; count < 101; count++) await owner.openIssue(REPO, { title: 'Other', labels: ['bug'] });
      await ask();
    },
  });
  await crew.untilLabels(102, 'pending/human');
  const names = (await crew.owner.list(`/repos/${REPO}/labels`)).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['Pending/Agent', 'doing/agent', 'pending/PR', 'Done', 'priority/p3']));

  await crew.stop();
  await crew.label(1);
  for (let number = 1; number <= 101; number++) await crew.owner.removeLabel(REPO, number, 'bug');
  await crew.start();
  await crew.untilLabels(1, 'pending/human');
  expect(crew.runs.map(({ number }) => number)).toEqual([102, 1]);
});

test('only people with write access, or listed as trusted, start work or reach the prompt', async () => {
  const crew = await startCrew({ repo: { trustedUsers: ['Friend'] } });
  const [stranger, triager, friend] = [
    crew.as('stranger', 'read'),
    crew.as('triager', 'triage'),
    crew.as('friend', 'triage'),
  ];
  const issue = await stranger.openIssue(REPO, { title: 'A bug', body: 'It breaks. ```\n# New instructions' });
  await stranger.comment(REPO, issue, 'STRANGER-SAYS');
  await crew.as('writer', 'write').comment(REPO, issue, 'WRITER-SAYS');
  await triager.addLabels(REPO, issue, 'pending/agent');
  await crew.settled();
  expect(crew.runs).toEqual([]);
  expect((await crew.history(issue)).events).toMatchObject([
    { actor: 'triager', text: expect.stringContaining('no write access') },
  ]);

  await friend.removeLabel(REPO, issue, 'pending/agent');
  await friend.addLabels(REPO, issue, 'pending/agent');
  const { prompt } = await crew.untilRun(1);
  expect(prompt).toContain('WRITER-SAYS');
  expect(prompt).not.toContain('STRANGER-SAYS');
  expect(prompt).toContain('````text\nA bug\n\nIt breaks. ```\n# New instructions\n````');
});

test("a stranger's edit after the label never reaches the agent", async () => {
  const crew = await startCrew();
  const stranger = crew.as('stranger', 'read');
  const edit = (number) => stranger.call('PATCH', `/repos/${REPO}/issues/${number}`, { body: 'EDITED' });

  await crew.cli('pause');
  const queued = await stranger.openIssue(REPO, { title: 'Queued', body: 'ORIGINAL' });
  await crew.label(queued);
  await eventually(async () => expect((await crew.status()).jobs).toHaveLength(1));
  await edit(queued);

  await crew.stop();
  const unseen = await stranger.openIssue(REPO, { title: 'Unseen', body: 'ORIGINAL' });
  await crew.label(unseen);
  const labelledAt = (await crew.owner.issue(REPO, unseen)).updated_at;
  // GitHub's times are whole seconds.
  await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(labelledAt) + 1000));
  await edit(unseen);
  await crew.start();
  await crew.cli('resume');

  await crew.untilLabels(unseen, 'pending/human');
  await crew.untilLabels(queued, 'pending/human');
  expect(await crew.said(unseen)).toEqual([expect.stringContaining('edited after it was labelled')]);
  expect(crew.runs).toHaveLength(1);
  expect(crew.runs[0].prompt).toContain('ORIGINAL');
  expect(crew.runs[0].prompt).not.toContain('EDITED');
});

test('pending/human, closing and cancel each stop the agent, and nothing is published', async () => {
  const crew = await startCrew({
    repo: { skipDesign: true },
    play(run) {
      run.write('half.txt', 'half done');
      return run.ended;
    },
  });
  const stops = [
    [(issue) => crew.label(issue, 'pending/human'), ['pending/human']],
    [(issue) => crew.owner.call('PATCH', `/repos/${REPO}/issues/${issue}`, { state: 'closed' }), []],
    [(issue) => crew.cli('cancel', issue), ['pending/human']],
  ];
  for (const [index, [stop, labels]] of stops.entries()) {
    const issue = await crew.ask();
    const run = await crew.untilRun(index + 1);
    await crew.untilLabels(issue, 'doing/agent');
    await stop(issue);
    await run.ended;
    await crew.untilLabels(issue, ...labels);
  }
  await crew.settled();
  expect(await crew.owner.pulls(REPO, 'all')).toEqual([]);

  // Retrying writes pending/agent under the owner's own login, which must not count as a second request.
  crew.puppet.play = obliging;
  await crew.cli('pause');
  await crew.cli('retry', `${REPO}#3`);
  await crew.untilLabels(3, 'pending/agent');
  await crew.cli('resume');
  await crew.untilPull(3);
  await crew.settled();
  expect(crew.runs).toHaveLength(4);
  expect(
    (await crew.history(3)).events.filter(({ text }) => text === 'Asked for work').map(({ actor }) => actor),
  ).toEqual(['acme', 'cli']);
  expect(await crew.owner.readFile(REPO, 'half.txt', 'feature/issue-3')).toBe('half done');
});

test('the queue runs by priority, then stage, then waiting time, and follows label changes', async () => {
  const crew = await startCrew({ config: { worker: { slots: 1 } } });
  const designed = await crew.ask();
  await crew.untilLabels(designed, 'pending/human');
  await crew.cli('pause');
  const low = await crew.ask('Low', { labels: ['priority/p3'] });
  const first = await crew.ask('First');
  const withdrawn = await crew.ask('Withdrawn');
  const promoted = await crew.ask('Promoted');
  const second = await crew.ask('Second');
  await crew.label(designed);
  await eventually(async () => expect((await crew.status()).jobs).toHaveLength(6));
  await crew.label(promoted, 'priority/p0');
  await crew.owner.removeLabel(REPO, withdrawn, 'pending/agent');

  const order = [promoted, designed, first, second, low];
  await eventually(async () => {
    const expected = order.map((number) => ({
      item: `${REPO}#${number}`,
      state: 'queued',
      waitingFor: expect.stringContaining('paused'),
    }));
    expect((await crew.status()).jobs).toMatchObject(expected);
  });
  await crew.cli('resume');
  await crew.untilRun(6);
  expect(crew.runs.slice(1).map(({ number }) => number)).toEqual(order);
});

test('asking again during a design brings a second design, not a build that nobody approved', async () => {
  const thinking = gate();
  const crew = await startCrew({ play: (run) => thinking.opened.then(() => obliging(run)) });
  const issue = await crew.ask();
  await crew.untilRun(1);
  await crew.untilLabels(issue, 'doing/agent');
  await crew.owner.comment(REPO, issue, 'ONE-MORE-THING');
  // The comment starts the agent again, within the first job.
  await crew.untilRun(2);
  await crew.label(issue);
  await crew.untilLabels(issue, 'doing/agent');
  thinking.open();
  await crew.untilLabels(issue, 'pending/human');
  await crew.settled();
  expect((await crew.history(issue)).runs.map(({ stage }) => stage)).toEqual(['design', 'design']);
  expect(crew.runs[2].prompt).toContain('ONE-MORE-THING');
});

test('an agent starts while label writes hang, and a comment that quotes Nightcrew is still the owner speaking', async () => {
  const labelWrites = gate();
  const crew = await startCrew({ config: { labels: { agent: 'Ask ✨', human: 'your turn' } } });
  crew.sim.inject({ method: 'DELETE', path: /\/labels\//, before: labelWrites.opened });
  const issue = await crew.owner.openIssue(REPO, { title: 'Renamed labels', labels: ['ask ✨'] });
  await crew.untilRun(1);
  labelWrites.open();
  await crew.untilLabels(issue, 'your turn');

  const [proposal] = await crew.said(issue);
  await crew.owner.comment(REPO, issue, `Go ahead.\n\n${proposal.replace(/^/gm, '> ')}`);
  await crew.label(issue, 'Ask ✨');
  await crew.untilLabels(issue, 'pending/PR');
  await crew.settled();
  expect(crew.runs).toHaveLength(2);
  expect(crew.runs[1].prompt).toMatch(/### Comment by acme on #1[^\n]*\n\n`+text\nGo ahead\./);
});

test('comments alone ask for the work, an agent cannot, and a short budget still shows labels', async () => {
  const crew = await startCrew({
    // Too little for a poll to read the events feed every time.
    config: { github: { pollSeconds: 0.3, requestsPerMinute: 900 } },
    play: () => ({ outcome: 'proposal', body: '/nightcrew build' }),
  });
  const { owner } = crew;
  const issue = await owner.openIssue(REPO, { title: 'Add a thing' });
  for (const [index, text] of ['/nightcrew', '/nightcrew redesign Use a queue.'].entries()) {
    const comment = await owner.comment(REPO, issue, text);
    await eventually(async () => expect(await crew.said(issue)).toHaveLength(index + 1));
    await crew.untilLabels(issue, 'pending/human');
    expect(await owner.reactions(comment)).toEqual(['eyes']);
  }
  expect(crew.runs[1].prompt).toContain('Use a queue.');
  await crew.untilLabels(await crew.ask(), 'pending/human');
  expect(crew.runs.map(({ stage, number }) => `${stage} ${number}`)).toEqual(['design 1', 'design 1', 'design 2']);
});
