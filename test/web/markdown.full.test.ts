import { expect, test } from 'vitest';
import { REPO, startCrew } from '../support/crew.ts';
import { link } from './backlog.ts';
import { expectAccessible, expectNoSidewaysScroll, PHONE, section, shows, signInLink, useBrowser } from './browser.ts';

const visit = useBrowser();

const BODY = `<!-- Describe the fault -->
# The total is wrong
Since #1, as @ann found. See [the notes](docs/cart.md).[^1]

## Steps
- [x] Add a book<br>and a pen
- [ ] Press <kbd>Enter</kbd> :tada:

### Screenshot
<img width="600" alt="The cart" src="https://example.invalid/cart.png" style="color: red">

> [!WARNING]
> It charges twice.

<details><summary>The log</summary>

\`\`\`
NaN
\`\`\`
</details>

---
<sub>Sent from a phone</sub>

[^1]: From last week.`;

test("an issue is drawn as on GitHub, by a parser that the board's first load leaves out", async () => {
  const crew = await startCrew({
    args: ['--no-worker'],
    async before({ owner }) {
      await owner.openIssue(REPO, { title: 'Add a cart' });
      await owner.openIssue(REPO, { title: 'Fix the total', body: BODY });
    },
  });
  const page = await visit(signInLink(crew.process.output).replace('/#', '/board#'));
  await link(page, 'Fix the total').waitFor();
  const loaded = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
  expect(loaded.join()).not.toContain('markdown-tree');

  await link(page, 'Fix the total').click();
  const description = section(page, 'Description');
  await shows(description, /Add a book\nand a pen.*\[image: The cart\].*Warning\s+It charges twice/s);
  expect(await description.innerText()).not.toMatch(/[<>]|Describe the fault|NaN/);
  const sizes = await description
    .locator('.markdown [data-level]')
    .evaluateAll((headings) => headings.map((heading) => getComputedStyle(heading).fontSize));
  expect(new Set(sizes).size).toBe(3);
  expect(await link(description, 'the notes').getAttribute('href')).toMatch(/\/acme\/shop\/blob\/HEAD\/docs\/cart.md$/);
  await description.getByText('The log').click();
  await shows(description, 'NaN');
  await expectAccessible(page);

  await page.setViewportSize(PHONE);
  await page.emulateMedia({ colorScheme: 'dark' });
  await expectNoSidewaysScroll(page);
  await expectAccessible(page);
  await link(description, '#1').click();
  await shows(page.getByRole('heading', { level: 1 }), 'Add a cart');
});
