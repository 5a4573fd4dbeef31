// Takes the screenshots in docs/images from `nightcrew demo`. It needs Chromium and util-linux's `script`.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa, execaSync } from 'execa';
import type { Page } from 'playwright-core';
import { SAMPLE_ISSUE } from '../apps/cli/src/demo/sample.ts';
import { launchChromium } from '../test/support/chromium.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PATIENCE_MS = 180_000;

/** Each picture is taken once the page shows all of its texts. A link leads to it from the one before. */
const PICTURES = [
  {
    name: 'fleet',
    link: 'Fleet',
    height: 1000,
    texts: ['Pull request to read', 'Design to approve', 'Question to answer', 'Failed', 'Running on'],
  },
  { name: 'review', link: SAMPLE_ISSUE.title, height: 1000, texts: ['objection', 'quantity = 1'] },
  { name: 'board', link: 'Board', height: 900, texts: ['Let shoppers save a cart for later', 'scripted on'] },
  {
    name: 'graph',
    link: 'Graph',
    height: 1060,
    texts: ['A faster checkout', 'Search that finds things', 'Release version 5'],
  },
];

const pathOf = (tool: string): string => execaSync('sh', ['-c', `command -v ${tool}`]).stdout;

/** With its own HOME and PATH, so that none of this machine's agents or logins is found. */
function startDemo(dir: string) {
  const bin = join(dir, 'bin');
  mkdirSync(bin);
  for (const tool of ['node', 'git', 'sh', 'env', 'ps']) symlinkSync(pathOf(tool), join(bin, tool));
  // The demo fills the page only on a terminal, which `script` gives it.
  return execa(pathOf('script'), ['--quiet', '--return', '--command', 'exec "$NIGHTCREW" demo', '/dev/null'], {
    env: { PATH: bin, HOME: dir, TMPDIR: dir, NIGHTCREW: join(ROOT, 'bin/nightcrew.js') },
    extendEnv: false,
    reject: false,
  });
}

function signInLinkOf(demo: ReturnType<typeof startDemo>): Promise<string> {
  return new Promise((resolve, reject) => {
    let printed = '';
    demo.stdout.on('data', (data) => {
      printed += data;
      const link = /http\S+#signin=[\w-]+(?=\s)/.exec(printed);
      if (link) resolve(link[0]);
    });
    demo.then(() => reject(new Error(`The demo ended before it printed a link:\n${printed}`)));
  });
}

async function takePictures(page: Page): Promise<void> {
  for (const { name, link, height, texts } of PICTURES) {
    await page.setViewportSize({ width: 1440, height });
    await page.getByRole('link', { name: link, exact: true }).first().click();
    for (const text of texts) await page.getByText(text).first().waitFor();
    await page.evaluate(() => document.fonts.ready);
    const path = `docs/images/${name}.png`;
    await page.screenshot({ path: join(ROOT, path), animations: 'disabled' });
    console.log(`Updated ${path}`);
  }
}

const browser = await launchChromium();
const dir = mkdtempSync(join(tmpdir(), 'nightcrew-images-'));
try {
  console.log('Running the demo…');
  const demo = startDemo(dir);
  try {
    const link = await signInLinkOf(demo);
    const page = await browser.newPage({ reducedMotion: 'reduce' });
    page.setDefaultTimeout(PATIENCE_MS);
    await page.goto(link);
    await takePictures(page);
  } finally {
    demo.stdin.write('\x03');
    await demo;
  }
} finally {
  await browser.close();
  rmSync(dir, { recursive: true, force: true });
}
