import { on } from 'node:events';
import { join } from 'node:path';
import { createLogger } from '@nightcrew/host';
import { configSchema } from '@nightcrew/protocol';
import { startWorker } from '@nightcrew/worker';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MOST_CALLS } from '../../apps/controller/src/api/trpc.ts';
import { newMachine, PATIENTLY } from '../support/machine.ts';
import { startBareController } from './controller.ts';

test('a batch or a socket with too many calls is refused, and calls that end make room', async () => {
  const { call, socket, adminToken } = await startBareController();
  expect(await call('session.me,session.me?batch=1')).toMatch(/exceeds maximum size/);

  const page = await socket(adminToken());
  const calls = (count, method, path, from) =>
    Array.from({ length: count }, (_, at) => ({ id: from + at, method, params: { path } }));
  async function answerTo(batch) {
    const messages = on(page, 'message');
    page.send(JSON.stringify(batch));
    for await (const [message] of messages) {
      const { id, error, result } = JSON.parse(message);
      if (id === batch.at(-1).id) return error?.message ?? result.type;
    }
  }
  expect(await answerTo(calls(MOST_CALLS + 1, 'query', 'session.me', 10_000))).toMatch(/exceeds maximum size/);
  expect(await answerTo(calls(MOST_CALLS, 'query', 'session.me', 20_000))).toBe('data');
  expect(await answerTo(calls(MOST_CALLS, 'subscription', 'page.overview', 30_000))).toBe('started');
  expect(await answerTo(calls(1, 'query', 'session.me', 40_000))).toMatch(/may have 1000 calls open/);
  page.send(JSON.stringify({ id: 30_000, method: 'subscription.stop' }));
  expect(await answerTo(calls(1, 'query', 'session.me', 50_000))).toBe('data');
});

test("a second process with a worker's credential is refused while the first runs, and let in after it", async () => {
  const controller = await startBareController({ fleet: { leaseSeconds: 4 } });
  const { token } = await controller.join('laptop');
  async function start(slots) {
    const { dir } = newMachine();
    const worker = await startWorker({
      url: controller.url(),
      token,
      dir,
      filesDir: join(dir, 'files'),
      config: configSchema.parse({ worker: { slots, sandbox: 'off' } }).worker,
      env: { PATH: dir, HOME: dir },
      version: '0',
      logger: createLogger({ level: 'silent' }),
    });
    onTestFinished(worker.stop);
    return worker;
  }
  const isOnlineWith = async (slots) =>
    expect((await controller.admin('status')).workers).toMatchObject([{ state: 'idle', slots }]);

  const first = await start(1);
  await vi.waitFor(() => isOnlineWith(1), PATIENTLY);
  await expect((await start(2)).done).rejects.toThrow(/Another process is connected as laptop. Stop that one/);
  await isOnlineWith(1);
  await first.stop();
  await start(3);
  await vi.waitFor(() => isOnlineWith(3), PATIENTLY);
});
