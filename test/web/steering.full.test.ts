import { expect, test } from 'vitest';
import { takeOver } from '../steering/support.ts';
import { REPO, startCrew } from '../support/crew.ts';
import { button, expectAccessible, shows, signInLink, useBrowser } from './browser.ts';

const visit = useBrowser();

test('the one box reaches the agent, and a take-over can be offered and ended', async () => {
  const crew = await startCrew({ play: (run) => run.ended });
  const issue = await crew.ask('Steer me');
  const page = await visit(signInLink(crew.process.output));
  await crew.untilRun(1);
  await page.getByRole('link', { name: 'Steer me' }).first().click();
  const text = '<img src=x> Use **tabs**';

  await page.getByRole('textbox', { name: 'Reply' }).fill(text);
  await page.reload();
  await button(page, 'Tell the agent').click();

  expect((await crew.untilRun(2)).prompt).toContain(text);
  const messages = page.getByRole('list', { name: 'Messages to the agent' });
  await shows(messages, 'Arrived in run 1');
  await shows(messages, text);
  await expectAccessible(page);

  await button(page, 'Take over…').click();
  await shows(page.getByRole('dialog'), `nightcrew takeover '${REPO}#${issue}' --code`);
  await takeOver(crew, crew.machine, issue);
  await button(page, 'End the take-over').click();
  await button(page.getByRole('dialog'), 'End the take-over').click();
  expect((await crew.untilRun(3)).prompt).toContain(text);
});
