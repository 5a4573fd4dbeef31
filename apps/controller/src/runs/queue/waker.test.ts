import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createLogger } from '@nightcrew/host';
import { configSchema } from '@nightcrew/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { aFleet, aNeed, aWorker } from '../../testing/fleet.ts';
import { Waker } from './waker.ts';

const MINUTE = 60_000;

async function listen() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => socket.close());
  const { address, port } = socket.address();
  const packets = [];
  socket.on('message', (packet) => packets.push(packet.toString('hex')));
  const config = configSchema.parse({ fleet: { wake: { desktop: { mac: '02:00:00:AB:cd:01', address, port } } } });
  /** The packets since the last call. An empty one of our own marks their end. */
  async function received() {
    socket.send('', port, address);
    await expect.poll(() => packets.at(-1), { timeout: 60_000 }).toBe('');
    return packets.splice(0).slice(0, -1);
  }
  return { received, waker: new Waker({ config, log: createLogger({ level: 'silent' }) }) };
}

test('a worker is sent a magic packet a minute, five times, and again once it has been of use', async () => {
  const { waker, received } = await listen();
  const desktop = aWorker('desktop', { declining: 'shutting down' });
  const asleep = aFleet([], { offline: [desktop] });
  for (const now of [0, 1, MINUTE - 1]) await waker.wakeFor([aNeed()], asleep, now);
  expect(await received()).toEqual([`ffffffffffff${'020000abcd01'.repeat(16)}`]);

  for (let minute = 1; minute < 20; minute++) {
    await waker.wakeFor([aNeed()], aFleet([desktop]), minute * MINUTE);
    await waker.wakeFor([aNeed()], asleep, minute * MINUTE);
  }
  expect(await received()).toHaveLength(4);

  await waker.wakeFor([aNeed()], aFleet([aWorker('desktop', {}, { id: desktop.id })]), 20 * MINUTE);
  await waker.wakeFor([aNeed()], asleep, 21 * MINUTE);
  expect(await received()).toHaveLength(1);
});

test('a worker that could not take the work sleeps on', async () => {
  const { waker, received } = await listen();
  const offline = [aWorker('desktop'), aWorker('constructor')];
  await waker.wakeFor([aNeed({ requiredTags: ['gpu'] })], aFleet([], { offline }), 0);
  await waker.wakeFor([aNeed()], aFleet([], { offline, paused: true }), 0);
  await waker.wakeFor([aNeed()], aFleet([], { offline: [aWorker('desktop', {}, { draining: true }), offline[1]] }), 0);
  expect(await received()).toEqual([]);
});
