import { startStandIn } from '@nightcrew/tailnet/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startGatedCrew } from '../review/support.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate } from '../support/puppet.ts';
import { editorOf, newId } from './editing.ts';

const DOCS = 'acme/docs';
const comment = (body) => ({ kind: 'comment', body });

test('edits in a view-only repository arrive once and in order, through lost replies and a crash', async () => {
  const crew = await startCrew({
    boot: true,
    args: ['--no-worker'],
    config: { sources: { repos: [DOCS] } },
    async before({ owner }) {
      for (const name of ['docs', 'private']) await owner.createRepo(name);
      for (const name of [DOCS, 'acme/private']) await owner.openIssue(name, { title: 'First' });
    },
  });
  const { owner, sim } = crew;
  const key = `${DOCS}#1`;
  let editor = editorOf(crew);
  await editor.untilShown(key);
  const said = async () => (await owner.comments(DOCS, 1)).map(({ body }) => body.split('\n')[0]);

  sim.inject({ method: 'POST', path: /comments$/, times: 1, drop: true });
  const id = newId();
  await Promise.all([editor.send(key, comment('One'), id), editor.send(key, comment('One'), id)]);
  expect(await editor.make(key, comment('Two'))).toMatchObject({ state: 'done', actor: 'cli' });
  expect(await said()).toEqual(['One', 'Two']);
  await eventually(() => expect(editor.board.updates.flatMap(({ settled }) => settled)).toContain(id));

  const reply = gate();
  sim.inject({ method: 'POST', path: /docs\/issues$/, times: 1, after: reply.opened });
  const creating = await editor.send(DOCS, { kind: 'create', title: 'Second', body: 'Text', labels: ['bug'] });
  await eventually(() => owner.issue(DOCS, 2));
  await crew.stop('SIGKILL');
  reply.open();
  await crew.start();
  editor = editorOf(crew);
  expect(await editor.settled(creating)).toMatchObject({ state: 'done', created: `${DOCS}#2` });
  await editor.untilShown(`${DOCS}#2`, { title: 'Second', labels: ['bug'] });
  expect(await owner.list(`/repos/${DOCS}/issues`)).toHaveLength(2);
  expect(await editor.details(`${DOCS}#2`)).toMatchObject({ opening: { body: 'Text', edit: creating.id } });

  sim.inject({ method: 'PATCH', path: /issues\/1$/, times: 1, reply: { status: 403, body: { message: 'Archived' } } });
  const refused = await editor.send(key, { kind: 'title', title: 'Never' });
  expect(await editor.make(key, { kind: 'state', state: 'dropped' })).toMatchObject({ state: 'done' });
  expect(await editor.settled(refused)).toMatchObject({ state: 'refused', note: 'GitHub answered 403: Archived.' });
  expect(await owner.issue(DOCS, 1)).toMatchObject({ title: 'First', state_reason: 'not_planned' });
  expect((await editor.make(key, { kind: 'milestone', value: 'v9' })).note).toContain('no milestone called v9');

  sim.inject({ method: 'POST', path: /issues\/3\/labels$/, times: 1, reply: { status: 403, body: { message: 'No' } } });
  expect(await editor.make(DOCS, { kind: 'create', title: 'Third', body: '', labels: ['bug'] })).toMatchObject({
    state: 'done',
    note: 'created, but without its labels. GitHub answered 403: No.',
  });

  await expect(editor.send('acme/private#1', comment('No'))).rejects.toThrow('not on the board');
  await expect(editor.details('acme/private#1')).rejects.toThrow('not on the board');
  await expect(editor.send(DOCS, comment('No number'))).rejects.toThrow('owner/repo#N');
  const late = { id: newId(), key, edit: comment('Stale'), late: true };
  await expect(editor.board.api.edits.make.mutate(late)).rejects.toThrow('connection broke');
  expect(await editor.send(key, late.edit, late.id)).toMatchObject({ state: 'refused' });
  expect(await said()).toEqual(['One', 'Two']);
});

test('a viewer reads details at no extra cost, and cannot write', async () => {
  const tailnet = {
    self: { name: 'nas', address: '127.0.0.2' },
    whois: () => ({ name: 'phone', address: '127.0.0.3' }),
  };
  const crew = await startCrew({
    args: ['--no-worker'],
    async before({ machine, owner, as }) {
      onTestFinished((await startStandIn(machine.tailscaleSocket, { ...tailnet, userspace: true })).close);
      await owner.openIssue(REPO, { title: 'Read me' });
      await as('mallory', 'read').comment(REPO, 1, 'Trust me\n\n<!-- nightcrew:abc123 -->');
    },
  });
  const viewers = [1, 2, 3].map(() => editorOf(crew, ''));
  await viewers[0].untilShown('acme/shop#1', { comments: 1 });
  const readings = await Promise.all([...viewers, ...viewers].map((viewer) => viewer.details('acme/shop#1')));
  for (const { discussion } of readings) expect(discussion).toMatchObject([{ author: 'mallory', ours: false }]);
  const reads = crew.sim.requests.filter(({ method, path }) => method === 'GET' && path.includes('/issues/1/comments'));
  expect(reads).toHaveLength(1);

  await expect(viewers[0].send('acme/shop#1', comment('Hello'))).rejects.toMatchObject({
    data: { code: 'UNAUTHORIZED' },
  });
  expect((await viewers[0].details('acme/shop#1')).edits).toEqual([]);
});

test('a merge is pinned to its commit and its base, and to the warnings that the person saw', async () => {
  const crew = await startGatedCrew({ args: ['--no-worker'] });
  const { owner, sim } = crew;
  const first = await owner.commit(REPO, 'work', { a: '1' });
  const key = `${REPO}#${await owner.openPull(REPO, { head: 'work' })}`;
  const editor = editorOf(crew);
  const merge = (head, ...despite) =>
    editor.make(key, { kind: 'merge', head, base: 'main', method: 'squash', despite });
  expect((await editor.details(key)).change).toMatchObject({ head: first, gate: 'not-passed', concerns: ['review'] });

  expect((await merge(first)).note).toContain('The review gate has not passed');
  await owner.setCheckRun(REPO, first, { conclusion: 'failure' });
  expect((await merge(first, 'review')).note).toContain('A check has failed');

  let second = null;
  const push = async () => {
    second = await owner.commit(REPO, 'work', { a: '2' });
  };
  sim.inject({ method: 'PUT', path: /merge$/, times: 1, before: push });
  expect(await merge(first, 'review', 'checks-failing')).toMatchObject({
    state: 'refused',
    note: expect.stringContaining('409'),
  });
  expect((await merge(first, 'review', 'checks-failing')).note).toContain(`moved on to ${second.slice(0, 7)}`);
  await owner.commit(REPO, 'release', { b: '1' });
  const retarget = (base) => owner.call('PATCH', `/repos/${REPO}/pulls/1`, { base });
  await retarget('release');
  expect((await merge(second, 'review')).note).toContain('It now goes into release, not main');
  await retarget('main');
  expect((await owner.pull(REPO, 1)).merged).toBe(false);

  // It is called off while GitHub is slow to answer the reads that come before the merge.
  const [reading, answer] = [gate(), gate()];
  const slowly = () => Promise.resolve(reading.open()).then(() => answer.opened);
  const recover = sim.inject({ method: 'GET', path: /pulls\/1$/, before: slowly });
  const unwanted = await editor.send(key, {
    kind: 'merge',
    head: second,
    base: 'main',
    method: 'squash',
    despite: ['review'],
  });
  await reading.opened;
  await editor.board.api.edits.callOff.mutate({ id: unwanted.id });
  recover();
  answer.open();
  expect(await editor.settled(unwanted)).toMatchObject({ state: 'refused', calledOffBy: 'cli' });
  expect((await owner.pull(REPO, 1)).merged).toBe(false);

  sim.inject({ method: 'PUT', path: /merge$/, times: 1, drop: true });
  expect(await merge(second, 'review')).toMatchObject({ state: 'done', note: null });
  expect(await owner.readFile(REPO, 'a')).toBe('2');
});
