import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate } from '../support/puppet.ts';

const open = (person, title, ...labels) => person.openIssue(REPO, { title, body: 'Please.', labels });
const numberOf = ({ item }) => Number(item.split('#')[1]);
const reasons = (rows, field) => Object.fromEntries(rows.map((row) => [numberOf(row), row[field]]));
const worked = (crew) => crew.runs.map(({ number, stage }) => `${stage} ${number}`);
const plan = async (crew) => JSON.parse(await crew.cli('plan', '--json'));

test('greedy mode works what the plan foretold, once, and notices more at no cost while idle', async () => {
  let foretold = null;
  const crew = await startCrew({
    repo: { greedy: true },
    config: { worker: { slots: 1 } },
    async before(crew) {
      const { owner, sim } = crew;
      const stranger = crew.as('mallory', 'read');
      await open(owner, 'Ordinary');
      await open(owner, 'Urgent', 'priority/p0');
      await open(stranger, 'From a stranger');
      await open(owner, 'Not now', 'wontfix');
      await open(owner, 'After that one');
      const { id } = await owner.issue(REPO, 4);
      await owner.call('POST', `/repos/${REPO}/issues/5/dependencies/blocked_by`, { issue_id: id });
      await owner.commit(REPO, 'tidy', { a: 'a' });
      await owner.openPull(REPO, { head: 'tidy', draft: true, body: 'Fixes #8' });
      const colleague = crew.as('kim', 'write');
      await colleague.commit(await colleague.fork(REPO), 'mine', { b: 'b' });
      await colleague.openPull(REPO, { head: 'kim:mine' });
      await open(owner, 'Being fixed by hand');

      const asked = sim.requests.length;
      foretold = await plan(crew);
      expect(sim.requests.slice(asked).filter(({ method, path }) => method !== 'GET' && path !== '/graphql')).toEqual(
        [],
      );
    },
  });
  const { owner, sim } = crew;
  expect(foretold.jobs).toMatchObject([
    { item: `${REPO}#2`, priority: 0, because: 'greedy mode', places: [{ agent: 'puppet' }], waitingFor: null },
    { item: `${REPO}#1`, stage: 'design', waitingFor: 'a free slot' },
  ]);
  const passedOver = {
    3: 'its author, mallory, has no write access and is not in trustedUsers',
    4: 'it has the label wontfix',
    5: 'it is blocked by #4',
    6: 'it is a draft',
    7: 'it comes from a fork',
    8: 'pull request #6 would close it',
  };
  expect(reasons(foretold.passedOver, 'reason')).toEqual(passedOver);

  await crew.untilLabels(1, 'pending/human');
  await crew.untilLabels(5, 'pending/blocked');
  await crew.settled();
  expect(worked(crew)).toEqual(['design 2', 'design 1']);
  const now = await plan(crew);
  expect(now.jobs).toEqual([]);
  expect(reasons(now.passedOver, 'reason')).toEqual({
    ...passedOver,
    1: "it is a person's turn",
    2: "it is a person's turn",
  });

  const looks = () => sim.requests.filter(({ query }) => query.includes('state=all&sort=updated'));
  const before = looks().length;
  await eventually(() => expect(looks().length).toBeGreaterThan(before + 3));
  expect(looks().slice(-2)).toMatchObject([{ counted: false }, { counted: false }]);

  // With no label left, only the record says that #1 has been worked.
  await owner.removeLabel(REPO, 1, 'pending/human');
  await crew.restart();
  await owner.removeLabel(REPO, 4, 'wontfix');
  await crew.untilLabels(4, 'pending/human');
  const pullRequestId = (await owner.pull(REPO, 6)).node_id;
  await owner.call('POST', '/graphql', {
    query: `mutation { markPullRequestReadyForReview(input: { pullRequestId: "${pullRequestId}" }) { clientMutationId } }`,
  });
  await crew.untilLabels(6, 'pending/human');
  await crew.untilLabels(await open(owner, 'Fresh'), 'pending/human');
  await crew.settled();
  expect(worked(crew).slice(2)).toEqual(['design 4', 'revise 6', 'design 9']);
});

test('a long backlog is taken in from the top, and a late blocking label holds what is queued', async () => {
  const crew = await startCrew({
    repo: { greedy: true },
    args: ['--no-worker'],
    async before({ owner, machine }) {
      for (let count = 1; count <= 22; count++) await open(owner, `Issue ${count}`);
      const { home } = machine;
      const fresh = await machine.run(['plan'], { NIGHTCREW_HOME: join(home, 'fresh') });
      expect([fresh.exitCode, fresh.stderr]).toEqual([2, expect.stringContaining('nightcrew plan owner/repo')]);
      const first = await machine.run(['plan', REPO], { NIGHTCREW_HOME: join(home, 'fresh') });
      expect(first.stdout).toMatch(/Nothing would run.*#22 +Issue 22\s+it has no pending\/agent label/s);
      expect(existsSync(join(home, 'fresh'))).toBe(false);
    },
  });
  const queue = async () => (await crew.status()).jobs.filter(({ state }) => state === 'queued');
  await crew.untilLabels(20, 'pending/agent');
  const urgent = await open(crew.owner, 'Urgent', 'priority/p1');
  await crew.untilLabels(urgent, 'pending/agent', 'priority/p1');
  expect(await crew.owner.labels(REPO, 21)).toEqual([]);
  await crew.label(1, 'duplicate');
  await eventually(async () =>
    expect(reasons(await queue(), 'waitingFor')[1]).toBe('the label duplicate to be taken off'),
  );
  expect((await plan(crew)).jobs.map(numberOf)).toEqual([urgent, ...Array.from({ length: 21 }, (_, at) => at + 2)]);
});

test('at the cap no new issue starts, begun work goes on, and a decision lets the next one in', async () => {
  const crew = await startCrew();
  const first = await open(crew.owner, 'First');
  // Neither setting needs a restart.
  crew.configure({ repos: [{ name: REPO, agent: 'puppet', greedy: true }], backlog: { maxWaiting: 1 } });
  await crew.untilLabels(first, 'pending/human');
  const [greedy, labelled] = [await open(crew.owner, 'Second'), await crew.ask('Third')];
  const cap = expect.stringContaining('waiting for a person (now 1; backlog.maxWaiting is 1)');
  const held = { [greedy]: cap, [labelled]: cap };
  await eventually(async () => expect(reasons((await crew.status()).jobs, 'waitingFor')).toEqual(held));
  expect(reasons((await plan(crew)).passedOver, 'reason')).toMatchObject(held);
  expect(worked(crew)).toEqual([`design ${first}`]);

  // Another item keeps the cap reached while the first is asked for again.
  await crew.label(greedy, 'pending/human');
  await crew.untilLabels(greedy, 'pending/human');
  await crew.label(first);
  const pull = await crew.untilPull(first);
  await crew.owner.merge(REPO, pull);
  await crew.untilLabels(first, 'Done');
  expect(worked(crew)).toEqual([`design ${first}`, `build ${first}`]);
  await crew.owner.call('PATCH', `/repos/${REPO}/issues/${greedy}`, { state: 'closed' });
  await crew.untilLabels(labelled, 'pending/human');
});

test.each([
  ['pending/agent', ['design 1']],
  ['pending/human', []],
])('%s, added just as greedy mode takes an issue in, is obeyed and doubles nothing', async (label, runs) => {
  const labelled = gate();
  const crew = await startCrew({
    repo: { greedy: true },
    async before({ owner, sim }) {
      await owner.openIssue(REPO, { title: 'Contested' });
      const after = () => owner.addLabels(REPO, 1, label).then(labelled.open);
      sim.inject({ path: /\/issues\/1\/events$/, times: 1, after });
    },
  });
  await labelled.opened;
  await crew.untilLabels(await open(crew.owner, 'Later'), 'pending/human');
  await crew.untilLabels(1, 'pending/human');
  await crew.settled();
  expect(worked(crew).filter((run) => run !== 'design 2')).toEqual(runs);
});
