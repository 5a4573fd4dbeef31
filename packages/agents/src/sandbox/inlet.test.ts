import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { openInlet } from './inlet.ts';

test.runIf(process.platform === 'linux').each([
  ['127.0.0.1', false],
  ['0.0.0.0', true],
])('a server on %s is exposed: %s', async (host, exposed) => {
  const server = createServer((socket) => socket.destroy());
  onTestFinished(() => server.close());
  await once(server.listen(0, host), 'listening');
  const inlet = await openInlet(undefined, server.address().port);
  expect(await inlet.isExposed()).toBe(exposed);
});
