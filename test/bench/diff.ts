import { launchChromium } from '../support/chromium.ts';
import { withCrew } from './crew.ts';
import { quantile } from './quantile.ts';

const FILES = 200;
/** Each file has this many lines replaced, which makes 10,000 changed lines in all. */
const REPLACED = 25;
const WINDOW = { width: 1440, height: 900 };
const BROWSERS = 5;

const PATHS = Array.from({ length: FILES }, (_, nth) => `src/part-${String(nth).padStart(3, '0')}.ts`);

function source(path, rate) {
  const line = (at) => `export const price${at} = (cents: number) => cents * ${at % 10 < 5 ? rate : 1}; // ${path}\n`;
  return Array.from({ length: REPLACED * 2 }, (_, at) => line(at)).join('');
}

export function diff({ signal, progress }) {
  let name = '';
  async function prepare(_sim, owner, repo) {
    name = repo;
    const filesAt = (rate) => Object.fromEntries(PATHS.map((path) => [path, source(path, rate)]));
    await owner.commit(repo, 'main', filesAt(1.1), { message: 'Add prices' });
    await owner.commit(repo, 'rates', filesAt(1.2), { message: 'Raise the rate' });
    await owner.openPull(repo, { head: 'rates' });
    return {};
  }
  return withCrew(
    signal,
    async (crew) => {
      const browser = await launchChromium();
      try {
        return await measure(crew, browser, `/items/${name}/1`, progress);
      } finally {
        await browser.close();
      }
    },
    prepare,
  );
}

async function measure(crew, browser, path, progress) {
  const link = await crew.signInLink();
  const url = new URL(path, link).href;
  const first = await browser.newPage({ viewport: WINDOW });
  await first.goto(url + new URL(link).hash);
  await first.getByText('+5,000 −5,000').waitFor({ timeout: 120_000 });
  const storageState = await first.context().storageState();
  await first.close();

  const loads = [];
  const jumps = [];
  while (loads.length < BROWSERS) {
    await crew.sleep(1000);
    const page = await browser.newPage({ viewport: WINDOW, storageState });
    // As text, since tsx adds calls of its own to a named function.
    await page.addInitScript(`
      window.painted = (nth) => new Promise((resolve) => {
        const watcher = new MutationObserver(() => {
          const files = document.querySelectorAll('.changes .file');
          if (files.length !== ${FILES} || !files[nth].querySelector('.diff-gutter > button')) return;
          watcher.disconnect();
          requestAnimationFrame(() => scheduler.postTask(() => resolve(performance.now()), { priority: 'user-blocking' }));
        });
        watcher.observe(document, { childList: true, subtree: true });
      });
      window.usable = painted(0);`);
    await page.goto(url, { waitUntil: 'commit' });
    // From the start of navigation until every file is listed, and the first can be read and commented on.
    loads.push(await page.evaluate('usable'));
    jumps.push(
      await page.evaluate(`{
        const [start, last] = [performance.now(), painted(${FILES - 1})];
        document.querySelector('.changes .file:last-of-type').scrollIntoView();
        last.then((end) => end - start);
      }`),
    );
    progress(`browser ${loads.length}: ${Math.round(loads.at(-1))} ms`);
    await page.close();
  }
  return [
    { name: 'Usable diff of 10,000 lines, median', value: quantile(loads, 0.5), unit: 'ms', atMost: 1000 },
    { name: 'Jump to its last file, median', value: quantile(jumps, 0.5), unit: 'ms' },
  ];
}
