import { startStandIn } from '@nightcrew/tailnet/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startCrew } from '../support/crew.ts';
import { button, row, section, shows, signInLink, useBrowser } from './browser.ts';

const visit = useBrowser();

test('a link signs one browser in, which outlasts a restart until it signs out', async () => {
  const crew = await startCrew({ args: ['--no-worker'] });
  const link = signInLink(crew.process.output);
  const page = await visit(crew.url);
  await shows(page.getByRole('main'), 'nightcrew open');
  expect(await page.getByRole('button').count()).toBe(0);

  await page.goto(link);
  await shows(page.getByRole('heading', { level: 1 }), 'All quiet');
  expect(page.url()).toBe(`${crew.url}/`);
  await shows(section(page, 'Queue'), 'Label an issue pending/agent');
  await shows(section(page, 'Machines'), 'No machine is paired');
  await shows(section(page, 'GitHub'), /acme\/shop\s+In sync.*of 5,000 requests left/s);

  const latecomer = await visit(link);
  await shows(latecomer.getByRole('alert'), /used/);
  await shows(latecomer.getByRole('main'), 'nightcrew open');

  await crew.stop();
  await shows(page.getByRole('alert'), 'Reconnecting');
  expect(await button(page, 'Pause queue').isDisabled()).toBe(true);
  await crew.start();
  await crew.ask('Asked after the restart');
  await shows(row(page, 'Queue', 'Asked after the restart'), 'Waiting for a worker to come online');
  expect(await page.getByRole('alert').count()).toBe(0);

  await page.goto(`${crew.url}/items/acme/shop/99`);
  await shows(page.getByRole('main'), 'GitHub has no acme/shop#99');
  await page.goto(`${crew.url}/items/acme/shop/1`);
  await shows(section(page, 'Transcript'), 'No run yet');

  const stored = () => page.evaluate(() => localStorage.getItem('nightcrew.token'));
  const status = async (token) =>
    (await fetch(`${crew.url}/trpc/status`, { headers: { authorization: `Bearer ${token}` } })).status;
  const first = await stored();
  expect(await status(first)).toBe(200);
  const otherTab = await page.context().newPage();
  await otherTab.goto(signInLink((await crew.machine.run(['open'])).stdout));
  await button(otherTab, 'Sign out').waitFor();
  const second = await stored();
  expect([await status(first), await status(second)]).toEqual([401, 200]);
  await page.getByRole('link', { name: 'Fleet' }).click();
  await button(page, 'Pause queue').click();
  await button(otherTab, 'Resume queue').waitFor();
  await button(page, 'Sign out').click();
  await shows(page.getByRole('main'), 'nightcrew open');
  await shows(otherTab.getByRole('main'), 'nightcrew open');
  expect(await status(second)).toBe(401);

  const { headers } = await fetch(crew.url);
  expect(headers.get('content-security-policy')).toMatch(
    /default-src 'none'.*frame-ancestors 'none'.*script-src 'self';/,
  );
  expect(headers.get('cache-control')).toBe('no-cache');
  expect((await fetch(`${crew.url}/assets/missing.js`)).status).toBe(404);
});

test('a tailnet peer sees the work, and no button', async () => {
  // In userspace, peers arrive from loopback, and this stand-in takes every such caller for one.
  const tailnet = {
    self: { name: 'nas', address: '127.0.0.2' },
    whois: () => ({ name: 'phone', address: '127.0.0.3' }),
  };
  const crew = await startCrew({
    args: ['--no-worker'],
    async before({ machine }) {
      const standIn = await startStandIn(machine.tailscaleSocket, { ...tailnet, userspace: true });
      onTestFinished(standIn.close);
    },
  });
  await crew.ask('Add a cart');
  const page = await visit(crew.url);
  await shows(page.getByRole('banner'), /Viewing as owner@example.com.*nightcrew open/);
  await row(page, 'Queue', 'Add a cart').waitFor();
  expect(await page.getByRole('button').count()).toBe(0);
  await page.getByRole('link', { name: 'Add a cart' }).click();
  await shows(section(page, 'Timeline'), 'Asked for work');
  expect(await page.getByRole('button').count()).toBe(0);
});
