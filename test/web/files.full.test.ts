import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from '@nightcrew/agents/testing';
import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { obliging } from '../support/puppet.ts';
import { expectAccessible, expectNoSidewaysScroll, PHONE, section, shows, signInLink, useBrowser } from './browser.ts';

const visit = useBrowser();

const SCRIPT = 'localStorage.setItem("ran", "yes")';
const LEFT = {
  'cart-after.png': PNG,
  'cart-before.png': PNG,
  'chart.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="32" height="20"><script>${SCRIPT}</script></svg>`,
  'notes.txt': `<html><script>${SCRIPT}</script>`,
};

test("an item's page shows the controller's copy of a screenshot, and evidence beside its commit, none of which can run", async () => {
  const crew = await startCrew({
    repo: { skipDesign: true },
    play(run) {
      for (const [name, bytes] of Object.entries(LEFT)) writeFileSync(join(run.env.NIGHTCREW_EVIDENCE, name), bytes);
      return obliging(run);
    },
  });
  const { owner } = crew;
  const body = `<img alt="The cart today" src="${await owner.attach(REPO, 'a.png', PNG)}"> ![Wanted](https://pictures.invalid/b.png)`;
  const pull = await crew.untilPull(await crew.ask('The cart is ugly', { body }));
  const page = await visit(signInLink(crew.process.output).replace('/#', '/items/acme/shop/1#'));
  const evidence = section(page, 'Evidence');
  const expectLoaded = (name) =>
    eventually(async () => {
      const image = page.getByRole('img', { name });
      await image.scrollIntoViewIfNeeded();
      expect(await image.evaluate(({ naturalWidth }) => naturalWidth)).toBe(32);
    });

  const { head } = await owner.pull(REPO, pull);
  await shows(
    evidence,
    new RegExp(`This commit\\s+${head.sha.slice(0, 7)}.*cart-before.png.*cart-after.png.*notes.txt`, 's'),
  );
  await shows(section(page, 'Missing attachments'), /pictures\.invalid.*not an attachment on GitHub/s);
  for (const name of ['cart-after.png', 'chart.svg', 'The cart today']) await expectLoaded(name);

  const opening = page.context().waitForEvent('page');
  await evidence.getByRole('link', { name: 'notes.txt' }).click();
  await shows((await opening).locator('body'), /<script>/);
  expect(await page.evaluate(() => localStorage.getItem('ran'))).toBeNull();

  await page.setViewportSize(PHONE);
  await expectNoSidewaysScroll(page);
  await expectAccessible(page);

  await owner.commit(REPO, head.ref, { 'theirs.txt': 'x\n' });
  await shows(evidence, /Not the latest commit/);
});
