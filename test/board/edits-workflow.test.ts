import { expect, test } from 'vitest';
import { reviewed, startGatedCrew } from '../review/support.ts';
import { eventually, REPO } from '../support/crew.ts';
import { gate, obliging } from '../support/puppet.ts';
import { editorOf } from './editing.ts';

const KEY = `${REPO}#1`;
const flow = (label) => ({ kind: 'flow', label });
const play = (run) => (run.stage === 'review' ? reviewed() : obliging(run));

test("under a GitHub App, the page's labels and replies are a person's, each once", async () => {
  const crew = await startGatedCrew({ repo: { skipDesign: false }, autopilot: {}, play });
  const { sim, owner } = crew;
  const app = sim.registerApp({ slug: 'crew', owners: ['acme'] });
  await crew.stop();
  await crew.start({ GITHUB_APP_ID: String(app.id), GITHUB_APP_PRIVATE_KEY: app.privateKey });
  const editor = editorOf(crew);
  const deeds = async () =>
    (await crew.history(1)).events.filter(({ actor }) => actor).map(({ text, actor }) => `${text} · ${actor}`);

  await editor.make(REPO, { kind: 'create', title: 'Add a cart', body: 'Please.', labels: ['pending/agent'] });
  await crew.untilLabels(1, 'pending/human');

  await editor.send(KEY, { kind: 'comment', body: 'Use cents, not floats.' });
  await editor.make(KEY, flow('pending/agent'));
  const build = await crew.untilRun(2);
  expect(build.stage).toBe('build');
  expect(build.prompt).toMatch(/by crew\[bot\] on #1.*Use cents, not floats\./s);
  expect(build.prompt).not.toMatch(/floats\.\s*<!--/);

  const pull = await crew.untilPull(1);
  await editor.make(KEY, { kind: 'labels', add: ['autopilot'], remove: [] });
  await crew.untilMerged(pull);
  expect(await deeds()).toEqual(['Asked for work · cli', 'Asked for work · cli', 'Put it on autopilot · cli']);
  expect((await owner.comments(REPO, 1)).filter(({ body }) => body.includes('Use cents'))).toHaveLength(1);
});

test('a label that names no design approves only an unedited one, and no later edit of it', async () => {
  const crew = await startGatedCrew({ repo: { skipDesign: false }, autopilot: {}, play });
  const { owner } = crew;
  const editor = editorOf(crew);
  const autopilot = { kind: 'labels', add: ['autopilot'], remove: [] };
  await crew.untilLabels(await crew.ask(), 'pending/human');
  await crew.machine.run(['pause']);
  const { design } = await editor.details(KEY);
  const [{ id, body }] = await owner.comments(REPO, 1);
  const write = (text) =>
    owner.call('PATCH', `/repos/${REPO}/issues/comments/${id}`, { body: body.replace(design.text, text) });

  await write('With coupons');
  for (const edit of [flow('pending/agent'), autopilot])
    expect((await editor.make(KEY, edit)).note).toContain('The design was edited on GitHub');
  expect((await editor.make(KEY, { ...autopilot, design: design.text })).note).toContain('has changed since');
  expect(await owner.labels(REPO, 1)).toEqual(['pending/human']);

  await write(design.text);
  const approved = await editor.make(KEY, { ...autopilot, reply: 'Use cents.' });
  expect(approved).toMatchObject({ state: 'done', edit: { design: design.text } });
  await write('With a back door');
  const earlier = crew.runs.length;
  await crew.machine.run(['resume']);
  const { prompt } = await crew.untilRun(earlier + 1);
  expect(prompt).toContain(design.text);
  expect(prompt).not.toContain('back door');
});

test('a label whose reply was lost is not added again once it has been acted on', async () => {
  const crew = await startGatedCrew({ repo: { skipDesign: false }, play });
  const { sim, owner } = crew;
  await owner.openIssue(REPO, { title: 'Add a cart', labels: ['pending/human'] });
  // Writes take turns, so while the reply is held the test takes the label off in the workflow's place.
  const actOnIt = () => crew.untilRun(1).then(() => owner.removeLabel(REPO, 1, 'pending/agent'));
  sim.inject({ method: 'POST', path: /issues\/1\/labels$/, times: 1, after: actOnIt, drop: true });
  expect((await editorOf(crew).make(KEY, flow('pending/agent'))).state).toBe('done');
  await crew.untilLabels(1, 'pending/human');
  const events = await owner.list(`/repos/${REPO}/issues/1/events`);
  expect(events.filter(({ event, label }) => event === 'labeled' && label.name === 'pending/agent')).toHaveLength(1);
  expect(crew.stages()).toEqual(['design']);
});

test('moving a queued item on stops it once, and taking its label off withdraws it', async () => {
  const crew = await startGatedCrew({ args: ['--no-worker'] });
  const editor = editorOf(crew);
  const untilJobs = (count) => eventually(async () => expect((await crew.status()).jobs).toHaveLength(count));
  await crew.ask();
  await untilJobs(1);
  await editor.make(KEY, flow('pending/human'));
  await untilJobs(0);
  await editor.make(KEY, flow('pending/agent'));
  await untilJobs(1);
  await editor.make(KEY, flow(null));
  await untilJobs(0);
  const { events } = await crew.history(1);
  expect(events.filter(({ actor }) => actor).map(({ text, actor }) => `${text} · ${actor}`)).toEqual([
    'Asked for work · acme',
    'Stopped the work · cli',
    'Asked for work · cli',
    'Withdrew the request · cli',
  ]);
  await crew.settled();
  expect(await crew.owner.labels(REPO, 1)).toEqual([]);
});

test("a person's merge waits while autopilot is merging into the same branch", async () => {
  const crew = await startGatedCrew({ autopilot: {}, play });
  const { sim, owner } = crew;
  const head = await owner.commit(REPO, 'mine', { mine: '1' });
  const mine = await owner.openPull(REPO, { head: 'mine' });
  // Autopilot's turn is left open, with no write under way.
  const tried = gate();
  const recover = sim.inject({
    method: 'PUT',
    path: /pulls\/3\/merge$/,
    before: tried.open,
    reply: { status: 502, body: {} },
  });
  await crew.ask('Add a cart', { labels: ['autopilot'] });
  await tried.opened;

  const editor = editorOf(crew);
  const edit = { kind: 'merge', head, base: 'main', method: 'merge', despite: ['review'] };
  const merging = await editor.send(`${REPO}#${mine}`, edit);
  await eventually(async () =>
    expect((await editor.send(merging.key, edit, merging.id)).note).toContain('Autopilot is merging #3'),
  );
  expect((await owner.pull(REPO, mine)).merged).toBe(false);
  recover();
  expect((await editor.settled(merging)).state).toBe('done');
  expect((await owner.pull(REPO, 3)).merged).toBe(true);
});
