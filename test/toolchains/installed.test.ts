import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { test } from 'vitest';
import which from 'which';
import { program } from './tools.ts';
import { newUser } from './user.ts';

// Neither needs a network, and both would call their makers.
const worker = { sandboxHosts: [] };

test("mise trusts the checkout, sets its [env] and runs the user's installed version", async () => {
  const { night } = await newUser({
    project: { 'mise.toml': '[env]\nSHOP = "open"\n[tools]\nnode = "1.2.3"\n' },
    tools: [await program('mise')],
    settings: {
      '.config/mise/config.toml': '[settings]\noffline = true\n',
      '.local/share/mise/installs/node/1.2.3/bin/node': '#!/bin/sh\necho "1.2.3 $SHOP"\n',
    },
    before: 'chmod +x ~/.local/share/mise/installs/node/*/bin/node',
    worker,
  });
  await night('mise trust && mise install', '[ "$(mise exec -- node)" = "1.2.3 open" ]');
});

test('Playwright finds the browser in its cache, and opens a page', async () => {
  const playwright = dirname(createRequire(import.meta.url).resolve('playwright-core'));
  const browser = await which('chromium').catch(() => which('google-chrome'));
  const { night } = await newUser({
    project: {
      'where.cjs': `console.log(require('${playwright}').chromium.executablePath())`,
      'page.cjs': `require('${playwright}').chromium.launch({ channel: 'chromium' }).then(async (browser) => {
        const page = await browser.newPage();
        await page.setContent('<h1>Shop</h1>');
        require('node:assert').equal(await page.textContent('h1'), 'Shop');
        await browser.close();
      });`,
    },
    // The machine's browser stands where `playwright install` would put its own.
    before: `at=$(node where.cjs); mkdir -p $(dirname $at); ln -s ${browser} $at`,
    worker,
  });
  await night('true', 'node page.cjs');
});
