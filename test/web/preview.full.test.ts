import { execFileSync } from 'node:child_process';
import { startStandIn } from '@nightcrew/tailnet/testing';
import { expect, onTestFinished, test } from 'vitest';
import { SHOP } from '../previews/support.ts';
import { eventually, REPO, startCrew } from '../support/crew.ts';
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

const BWRAP = execFileSync('sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).trim();
const AGENT = `echo build > issue-1.txt; echo '{"outcome":"changed","body":"Done."}' > "$NIGHTCREW_RESULT_FILE"`;
const visit = useBrowser();

/** Runs in a tab, and says what a script there can get from the controller. */
async function reach(controller) {
  const outcome = (attempt) =>
    attempt.then(
      () => 'reached',
      () => 'refused',
    );
  const socket = new WebSocket(`${controller.replace('http', 'ws')}/trpc`);
  return {
    socket: await outcome(new Promise((onopen, onerror) => Object.assign(socket, { onopen, onerror }))),
    read: await outcome(
      fetch(`${controller}/trpc/status`)
        .then((reply) => reply.json())
        .then(({ result }) => result.data),
    ),
    blind: await outcome(fetch(`${controller}/trpc/status`, { mode: 'no-cors' })),
    token: localStorage.getItem('nightcrew.token') !== null,
  };
}

test('a phone on the tailnet tries a change, whose scripts reach neither the session nor the controller', async () => {
  const phone = { name: 'phone', address: '100.64.0.2' };
  const crew = await startCrew({
    files: SHOP.files,
    repo: { ...SHOP.repo, agent: 'mine' },
    // With its hosts limited, the app has a network of its own.
    config: { worker: { sandbox: 'required', sandboxHosts: [], agents: { mine: { command: ['sh', '-c', AGENT] } } } },
    async before({ machine }) {
      machine.install('bwrap', `exec ${BWRAP} "$@"`);
      const tailnet = { self: { name: 'nas', address: '100.64.0.1' }, userspace: true, whois: () => phone };
      onTestFinished((await startStandIn(machine.tailscaleSocket, tailnet)).close);
    },
  });
  await crew.untilPull(await crew.ask());
  const page = await visit(signInLink(crew.process.output), { viewport: PHONE });
  const controller = new URL(page.url()).origin;
  expect(controller).toContain('nas.tailnet.test');
  await page.getByRole('link', { name: 'Add a thing' }).first().waitFor();
  await page.goto(`${controller}/items/${REPO}/1`);
  const preview = section(page, 'Preview');

  await button(preview, 'Try it').click();
  const opening = page.context().waitForEvent('page');
  await preview.getByRole('link', { name: 'Open the app' }).click();
  const app = await opening;

  await shows(app.getByRole('heading', { name: /The shop/ }), 'The shop: build');
  const heard = await app.evaluate(() => {
    const socket = new WebSocket(`ws://${location.host}/live`);
    socket.onopen = () => socket.send('hello');
    return new Promise((resolve) => socket.addEventListener('message', ({ data }) => resolve(data)));
  });
  expect(heard).toBe('heard hello');
  expect(await page.evaluate(reach, controller)).toEqual({
    socket: 'reached',
    read: 'reached',
    blind: 'reached',
    token: true,
  });
  expect(await app.evaluate(reach, controller)).toEqual({
    socket: 'refused',
    read: 'refused',
    blind: 'refused',
    token: false,
  });
  expect(await app.evaluate(() => [window.opener, document.cookie])).toEqual([null, '']);

  // The same phone may view without signing in, but not try.
  const viewer = await visit(app.url());
  await shows(viewer.locator('body'), 'for people who are signed in');

  await preview.getByText('Log').click();
  await shows(preview.getByRole('log'), /Installed[\s\S]*Listening/);
  await expectAccessible(page);
  await expectNoSidewaysScroll(page);
  await button(preview, 'Stop the preview').click();
  await shows(preview, 'Stopped');
  await eventually(async () => expect((await app.reload()).status()).toBe(410));
});
