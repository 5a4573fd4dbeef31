import { createBoard } from '@nightcrew/github-sim/board';
import { expect, test } from 'vitest';
import { watchBoard } from '../board/watch.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';

const DOWN = { status: 502, body: { message: 'Bad gateway' } };

test('entries leave only when GitHub says that they are gone, and outlast outages and restarts', async () => {
  const crew = await startCrew({
    args: ['--no-worker'],
    env: { GITHUB_TOKEN: 'sim_reader_read' },
    config: { repos: [], github: { relistSeconds: 0.5 }, sources: { repos: [REPO], projects: ['acme/1'] } },
    async before({ owner }) {
      await owner.createRepo('elsewhere');
      for (const title of ['Stays', 'Deleted', 'Transferred']) await owner.openIssue(REPO, { title });
      await (await createBoard(owner, REPO, 'Status', ['Todo'])).put(1, 'Todo');
    },
  });
  const { owner, sim } = crew;
  let board = watchBoard(crew);
  const titles = () => [...board.entries.values()].map(({ title }) => title).sort();
  const until = (check) => eventually(() => expect(check()).toBeTruthy());
  const problems = () =>
    [...(board.catalogue?.repos ?? []), ...(board.catalogue?.projects ?? [])].flatMap(({ problem }) => problem ?? []);
  await until(() => board.entries.get('acme/shop#1')?.projects.length && board.entries.size === 3);

  // A list that leaves an issue out does not prove it gone.
  const syncedAt = () => board.catalogue.repos[0].syncedAt;
  const listAgain = sim.inject({ path: /\/issues$/, login: 'reader', reply: { status: 200, body: [] } });
  for (const _ of [1, 2]) {
    const before = syncedAt();
    await until(() => syncedAt() !== before);
  }
  listAgain();

  const recover = sim.inject({ path: /\/issues$|graphql/, login: 'reader', reply: DOWN });
  await until(() => problems().length === 2);
  expect(problems()[0]).toContain('502');
  await owner.deleteIssue(REPO, 2);
  await owner.transferIssue(REPO, 3, 'acme/elsewhere');
  expect(board.updates.flatMap(({ removed }) => removed)).toEqual([]);

  await crew.restart();
  board = watchBoard(crew);
  await until(() => problems().length === 2);
  expect(titles()).toEqual(['Deleted', 'Stays', 'Transferred']);
  expect(board.entries.get('acme/shop#1').projects).toMatchObject([{ status: 'Todo' }]);

  recover();
  await until(() => problems().length === 0 && board.entries.size === 1);
  expect(titles()).toEqual(['Stays']);

  crew.configure({ repos: [], sources: { repos: [REPO], closedDays: 0 } });
  await until(() => board.catalogue.projects.length === 0);
  // More changes at once than one look at the latest holds, with the next whole reading minutes away.
  const resume = sim.inject({ path: /\/issues$/, login: 'reader', reply: DOWN });
  await owner.editIssue(REPO, 1, { state: 'closed' });
  for (let nth = 0; nth < 35; nth++) await owner.openIssue(REPO, { title: 'New' });
  resume();
  await eventually(() => expect(titles()).toEqual(Array(35).fill('New')));

  await owner.call('PATCH', `/repos/${REPO}`, { name: 'store' });
  await crew.restart();
  board = watchBoard(crew);
  await until(() => board.entries.has('acme/store#4'));
  expect(board.entries.size).toBe(35);
  expect(
    sim.requests.filter(({ login, method, path }) => login === 'reader' && method !== 'GET' && path !== '/graphql'),
  ).toEqual([]);
});
