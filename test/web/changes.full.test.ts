import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reviewed, startGatedCrew } from '../review/support.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { ROOT } from '../support/machine.ts';
import {
  button,
  expectAccessible,
  expectNoSidewaysScroll,
  PHONE,
  section,
  shows,
  signInLink,
  useBrowser,
} from './browser.ts';

const visit = useBrowser();

const cart = (...body) =>
  [
    "import { price } from './price.ts';",
    '',
    '/** What the customer pays. */',
    'export function total(items: Item[]): number {',
    ...body,
    '}',
    '',
  ].join('\n');
const SUM = '  const sum = items.reduce((all, item) => all + price(item), 0);';
const ROUND = '  return Math.round(sum * 1.2);';
const PICTURE = readFileSync(join(ROOT, 'docs/images/board.png'));

test('a change is read, commented on across a push, and revised', async () => {
  const crew = await startGatedCrew({
    files: { 'src/cart.ts': cart(SUM, '  return sum;'), 'notes.md': 'Some notes.\n' },
    play(run) {
      const finding = { severity: 'minor', title: 'A magic number', body: 'Name it.', path: 'src/cart.ts', line: 6 };
      if (run.stage === 'review') return crew.runs.length > 2 ? reviewed() : reviewed(finding);
      if (run.stage === 'revise') run.write('src/tax.ts', 'export const TAX = 1.2;\n');
      else {
        run.write('src/cart.ts', cart(SUM, ROUND).replace('pays', 'pays in all'));
        run.write('package-lock.json', '{ "lockfileVersion": 3 }\n');
        run.write('logo.png', PICTURE);
        run.write('odd <b>.js', `const role = "user\u202E"; // <img src=x>\n${'long'.repeat(300)}`);
        run.sh('mv notes.md NOTES.txt');
      }
      return { outcome: 'changed', title: 'Add tax', body: 'Done.' };
    },
  });
  await crew.ask('Add tax');
  const pull = await crew.untilPull(1);
  const page = await visit(signInLink(crew.process.output));
  await section(page, 'Needs you').waitFor();
  const loaded = () =>
    page.evaluate(() =>
      performance
        .getEntriesByType('resource')
        .map(({ name }) => name)
        .join(),
    );
  await page.goto(`${crew.url}/board`);
  await page.locator('.board-card').first().waitFor();
  expect(await loaded()).not.toContain('changes-view');

  await page.goto(`${crew.url}/items/${REPO}/1`);
  const changes = section(page, 'Changes');
  const file = (path) => changes.getByRole('article').filter({ has: page.getByRole('heading', { name: path }) });
  const under = (code) => file('src/cart.ts').locator('.diff-line').filter({ hasText: code }).locator('+ .diff-widget');
  await shows(under('Math.round'), /F1 A magic number/);
  expect(await loaded()).toContain('changes-view');
  await shows(file('NOTES.txt'), /notes.md → NOTES.txt.*Renamed/s);
  await shows(file('odd <b>.js'), /user\[hidden U\+202E\]"; \/\/ <img src=x>.*200 more characters.*No newline/s);
  await file('logo.png').getByRole('img', { name: 'logo.png, after' }).waitFor();
  expect(await file('package-lock.json').innerText()).toMatch(/Generated\s+Added \+1\s*$/);
  await button(changes, 'package-lock.json').click();
  await shows(file('package-lock.json'), /lockfileVersion/);

  async function comment(line, text) {
    await button(file('src/cart.ts'), `Comment on ${line}`).click();
    await page.keyboard.type(text);
    await page.keyboard.press('Control+Enter');
  }
  await comment('added line 6', 'Round down.');
  await comment('added line 3', 'Say that it has tax.');
  await button(changes, 'Side by side').click();
  await expectAccessible(page);
  await button(changes, 'Side by side').click();

  const pushed = cart('  // In cents.', SUM, ROUND).replace('customer pays', 'buyer owes');
  await crew.owner.commit(REPO, 'feature/issue-1', { 'src/cart.ts': pushed });
  await page.reload();
  await shows(file('src/cart.ts'), /In cents/);
  await shows(under('Math.round'), /A magic number.*Round down/s);
  await shows(file('src/cart.ts'), /line 3 as it was at.*customer pays.*Say that it has tax/s);
  expect(await under('buyer owes').count()).toBe(0);
  await page.setViewportSize(PHONE);
  await page.emulateMedia({ colorScheme: 'dark' });
  await button(file('src/cart.ts'), 'Comment on added line 7').click();
  await expectNoSidewaysScroll(page);
  await expectAccessible(page);

  await page.getByRole('button', { name: /^Request changes/ }).click();
  await eventually(() => expect(crew.stages()).toContain('revise'));
  const inline = await crew.owner.list(`/repos/${REPO}/pulls/${pull}/comments`);
  expect(inline).toContainEqual(expect.objectContaining({ line: 7, body: 'Round down.' }));
  await shows(file('src/tax.ts'), /TAX = 1.2/);
  await eventually(async () => expect(await changes.getByRole('article').count()).toBe(1));
  expect(await button(changes, 'Since I last looked').getAttribute('aria-pressed')).toBe('true');
  await button(changes, 'All changes').click();
  await shows(under('Math.round'), /acme.*Round down/s);
  expect(await changes.innerText()).not.toContain('Not sent yet');
});

test('a held change is marked, and a refused review gives its drafts back', async () => {
  const crew = await startCrew({
    repo: { skipDesign: true },
    play(run) {
      run.write('.github/workflows/ci.yml', 'on: push\njobs: {}\n');
      return { outcome: 'changed', title: 'Add CI', body: 'Done.' };
    },
  });
  await crew.ask('Add CI');
  await crew.untilLabels(1, 'pending/human');
  const page = await visit(signInLink(crew.process.output), { viewport: PHONE, hasTouch: true, isMobile: true });
  await section(page, 'Needs you').waitFor();
  await page.goto(`${crew.url}/items/${REPO}/1`);
  const changes = section(page, 'Changes');
  await shows(changes, /Not published.*changes CI workflows.*on: push/s);
  await button(changes, 'Comment on added line 1').press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.keyboard.type('Add one.');
  await expectAccessible(page);

  const refusal = { status: 403, body: { message: 'Locked' } };
  crew.sim.inject({ method: 'POST', path: /issues\/1\/comments$/, times: 1, reply: refusal });
  await button(page, 'Request changes').click();
  await page.getByText(/could not request changes/).waitFor();
  await shows(changes, /jobs: \{\}.*Not sent yet/s);
  expect(crew.runs).toHaveLength(1);
  await button(page, 'Request changes').click();
  await crew.untilRun(2);
  const { body } = (await crew.owner.comments(REPO, 1)).find((comment) => comment.body.includes('Add one.'));
  expect(body).toContain('line 2');
  expect(body).not.toContain('jobs');
});

test('a held change is what is shown beside its button, though a later job failed', async () => {
  const crew = await startCrew({
    repo: { skipDesign: true },
    config: { jobs: { attempts: 1 } },
    play(run) {
      run.write(['cart.txt', '.github/workflows/ci.yml', 'half.txt'][crew.runs.length - 1], 'on: push\n');
      if (crew.runs.length === 3) throw new Error('Out of ideas');
      return { outcome: 'changed', title: 'Add CI', body: 'Done.' };
    },
  });
  const pull = await crew.untilPull(await crew.ask('Add CI'));
  const page = await visit(signInLink(crew.process.output));
  const needs = section(page, 'Needs you');
  await crew.untilLabels(pull, 'pending/human');
  await crew.owner.addLabels(REPO, pull, 'pending/agent');
  await shows(needs, 'Change held back');
  await crew.untilLabels(pull, 'pending/human');
  await crew.owner.comment(REPO, pull, 'Why?');
  await crew.owner.addLabels(REPO, pull, 'pending/agent');
  await shows(needs, 'Failed');
  expect(await needs.getByRole('button').count()).toBe(0);
  await needs.getByRole('link', { name: 'Read the change' }).click();
  const changes = section(page, 'Changes');
  await shows(changes, /Not published.*changes CI workflows.*ci\.yml/s);
  expect(await changes.innerText()).not.toContain('half.txt');
  await button(page, 'Approve CI changes acme/shop#1').waitFor();
});
