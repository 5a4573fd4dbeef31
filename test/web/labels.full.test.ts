import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate } from '../support/puppet.ts';
import { card, column, dragOver, link, press } from './backlog.ts';
import { button, expectAccessible, shows, signInLink, useBrowser } from './browser.ts';

const visit = useBrowser();
const openBoard = (crew) =>
  visit(signInLink(crew.process.output).replace('/#', '/board#'), { viewport: { width: 1600, height: 900 } });

test('a picker takes the closest match, keeps the keyboard after a click, and locks what is not a person’s to set', async () => {
  const crew = await startCrew({
    args: ['--no-worker'],
    async before({ owner, as }) {
      for (const name of ['area/debug', 'area/cart']) await owner.createLabel(REPO, name, '1d76db');
      await owner.openIssue(REPO, { title: 'Add a cart' });
      await as('bob', 'write').comment(REPO, 1, 'Mine.');
    },
  });
  const page = await openBoard(crew);
  const option = (name) => page.getByRole('option', { name });
  await link(page, 'Add a cart').waitFor();
  await press(page, 'j', 'l');
  await option('area/cart').click();
  await page.keyboard.type('bug');
  await option('area/cart').waitFor({ state: 'detached' });
  await press(page, 'Enter');
  await crew.untilLabels(1, 'area/cart', 'bug');

  await page.keyboard.type('doing/agent');
  await shows(option('doing/agent'), 'Nightcrew sets this');
  await expectAccessible(page);
  await press(page, 'Enter');
  await page.getByRole('combobox', { name: 'Change labels' }).fill('area');
  await option('area/debug').click();
  await press(page, 'Enter');
  await page.getByRole('dialog', { name: 'Change labels' }).waitFor({ state: 'detached' });

  await press(page, 'a');
  await page.getByRole('combobox', { name: 'Assign people' }).fill('@bob');
  await press(page, 'Enter');
  await eventually(async () => expect((await crew.owner.issue(REPO, 1)).assignees).toMatchObject([{ login: 'bob' }]));
  // Edits are made in order, so every earlier one is in.
  expect((await crew.owner.labels(REPO, 1)).sort()).toEqual(['area/cart', 'area/debug', 'bug']);
});

test('a card is never between columns, a refused move changes nothing, and a drop does what it shows', async () => {
  const crew = await startCrew({
    play: (run) => run.ended,
    before: ({ owner }) => owner.openIssue(REPO, { title: 'Add a cart', labels: ['pending/human'] }),
  });
  const { sim, owner } = crew;
  const page = await openBoard(crew);
  const isIn = (name) => link(column(page, name), 'Add a cart');
  const adding = { method: 'POST', path: /issues\/1\/labels$/, times: 1 };

  sim.inject({ ...adding, reply: { status: 403, body: { message: 'Not now' } } });
  await dragOver(page, 'Add a cart', 'pending/agent');
  await page.mouse.up();
  await page.getByText('could not move it to pending/agent').waitFor();
  await button(page, 'Dismiss').click();
  expect(await owner.labels(REPO, 1)).toEqual(['pending/human']);
  await isIn('pending/human').waitFor();

  // The workflow has taken the request off, and its own label is held up.
  const doing = gate();
  sim.inject({ ...adding, login: 'acme', before: doing.opened });
  await crew.as('ada', 'write').addLabels(REPO, 1, 'pending/agent');
  await crew.untilLabels(1);
  await owner.call('PATCH', `/repos/${REPO}/issues/1`, { title: 'Add a cart, read with no label' });
  await link(page, 'Add a cart, read with no label').waitFor();
  expect(await card(column(page, 'doing/agent'), 'Add a cart').count()).toBe(1);
  doing.open();
  await crew.untilLabels(1, 'doing/agent');

  const run = await crew.untilRun(1);
  await card(page, 'Add a cart').getByRole('link').click();
  const panel = page.getByRole('dialog', { name: 'acme/shop#1' });
  await dragOver(page, 'Add a cart', 'pending/human');
  await shows(page.locator('.move-hint'), 'Choose a column');
  await page.mouse.up();
  await panel.press('Escape');

  await dragOver(page, 'Add a cart', 'Backlog');
  await page.getByText('Move to Backlog. This stops its agent.').waitFor();
  await page.mouse.up();
  await run.ended;
  await crew.settled();
  await crew.untilLabels(1);
  await card(column(page, 'Backlog'), 'Add a cart').waitFor();
  const events = await owner.list(`/repos/${REPO}/issues/1/events`);
  expect(events.filter(({ event }) => event === 'labeled').map(({ label }) => label.name)).toEqual([
    'pending/human',
    'pending/agent',
    'doing/agent',
  ]);
});
