import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS, RPC_PATH } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { startCrew } from '../support/crew.ts';
import { cappedAt, MB, peakOf } from './memory.ts';

test('a message of 8 MB is answered, and an endless one ends its connection alone', async () => {
  const crew = await startCrew({ boot: true, args: ['--no-worker'], env: cappedAt(256) });
  const { url, token } = JSON.parse(readFileSync(join(crew.machine.home, 'controller.json'), 'utf8'));
  const before = peakOf(crew.machine);

  for (const perMessageDeflate of [false, true]) {
    const socket = new WebSocket(`${url.replace('http', 'ws')}${RPC_PATH}?connectionParams=1`, { perMessageDeflate });
    const closed = once(socket, 'close');
    await once(socket, 'open');
    socket.send(JSON.stringify({ method: 'connectionParams', data: { token } }));
    socket.send(JSON.stringify({ id: 1, method: 'query', params: { path: 'status' } }).padEnd(LIMITS.messageBytes));
    expect(JSON.parse((await once(socket, 'message'))[0]).result.data.jobs).toEqual([]);

    const part = Buffer.alloc(MB, ' ');
    for (let sent = 0; sent < 2000 && socket.readyState === socket.OPEN; sent++) {
      await new Promise((resolve) => socket.send(part, { fin: false }, () => setImmediate(resolve)));
    }
    expect((await closed)[0]).toBe(1009);
  }
  await crew.process.printed('a message was over 8 MB');
  expect((await crew.status()).jobs).toEqual([]);
  expect(peakOf(crew.machine) - before).toBeLessThan(150);
});
