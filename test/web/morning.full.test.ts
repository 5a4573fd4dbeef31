import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from '@nightcrew/agents/testing';
import { expect, test } from 'vitest';
import { SHOP } from '../previews/support.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { button, expectNoSidewaysScroll, PHONE, section, shows, signInLink, useBrowser } from './browser.ts';

const visit = useBrowser();

test.each([
  ['phone', PHONE],
  ['laptop', { width: 1280, height: 800 }],
])('on a %s, an issue with a screenshot is read, tried, revised and merged', async (_, viewport) => {
  let given = [];
  const crew = await startCrew({
    ...SHOP,
    play(run) {
      const { NIGHTCREW_ATTACHMENTS: attachments, NIGHTCREW_EVIDENCE: evidence } = run.env;
      if (run.stage === 'revise') run.write('colours.css', 'h1 { color: teal; }\n');
      else {
        given = readdirSync(attachments).map((name) => readFileSync(join(attachments, name)));
        run.write('issue-1.txt', 'with a cart\n');
        writeFileSync(join(evidence, 'cart-after.png'), PNG);
      }
      return { outcome: 'changed', title: 'Show the cart', body: 'Done.' };
    },
  });
  const { owner } = crew;
  const body = `![The cart today](${await owner.attach(REPO, 'cart.png', PNG)})`;
  const pull = await crew.untilPull(await crew.ask('The cart is missing', { body }));
  expect(given).toEqual([PNG]);
  await crew.cli('fleet', 'drain', (await crew.status()).workers[0].name);
  await addWorker(crew, 'nas');

  const page = await visit(signInLink(crew.process.output), { viewport });
  await section(page, 'Needs you').getByRole('link', { name: 'The cart is missing' }).click();
  const [changes, preview] = [section(page, 'Changes'), section(page, 'Preview')];
  await shows(changes, /issue-1\.txt.*with a cart/s);
  await section(page, 'Evidence').getByRole('img', { name: 'cart-after.png' }).waitFor();
  await expectNoSidewaysScroll(page);

  await button(preview, 'Try it').click();
  const opening = page.context().waitForEvent('page');
  await preview.getByRole('link', { name: 'Open the app' }).click();
  const app = await opening;
  await shows(app.getByRole('heading', { name: /The shop/ }), 'The shop: with a cart');
  await shows(preview, 'nas');
  await page.bringToFront();

  await button(changes, 'Comment on added line 1').click();
  await page.keyboard.type('Make the heading teal.');
  await page.keyboard.press('Control+Enter');
  await page.getByRole('button', { name: /^Request changes/ }).click();
  expect((await crew.untilRun(2)).prompt).toMatch(/issue-1\.txt.*Make the heading teal\./s);
  await crew.untilLabels(pull, 'pending/human');

  await section(page, 'Needs you').getByRole('link', { name: 'The cart is missing' }).click();
  await eventually(async () =>
    expect(await changes.getByRole('article').allInnerTexts()).toEqual([expect.stringContaining('color: teal')]),
  );
  await button(page, 'Merge…').click();
  await button(page.getByRole('dialog'), 'Merge').click();
  await eventually(async () => expect((await owner.pull(REPO, pull)).merged).toBe(true));
  expect(await owner.readFile(REPO, 'colours.css', 'main')).toContain('teal');
  await eventually(async () => expect((await app.reload()).status()).toBe(410));
});
