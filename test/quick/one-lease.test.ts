import { join } from 'node:path';
import { createLogger } from '@nightcrew/host';
import { configSchema, PROTOCOL_HEADER, PROTOCOL_VERSION, RPC_PATH } from '@nightcrew/protocol';
import { startWorker } from '@nightcrew/worker';
import { expect, onTestFinished, test } from 'vitest';
import { watchBoard } from '../board/watch.ts';
import { startFleet, untilStatus } from '../fleet/support.ts';
import { REPO } from '../support/crew.ts';
import { gate } from '../support/puppet.ts';

/** A worker in the test's own process, since ten processes would take most of the test's time. */
async function addLightWorker(crew, name, code) {
  const joined = await fetch(`${crew.url}${RPC_PATH}/fleet.join`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', [PROTOCOL_HEADER]: String(PROTOCOL_VERSION) },
    body: JSON.stringify({ code, name, chosen: true }),
  });
  const { dir } = crew.machine;
  const agents = { puppet: crew.puppet.agent('puppet', name) };
  const worker = await startWorker({
    url: crew.url,
    token: (await joined.json()).result.data.token,
    dir: join(dir, name),
    filesDir: join(dir, 'files'),
    config: configSchema.parse({ worker: { sandbox: 'off', agents } }).worker,
    env: { PATH: join(dir, 'bin'), HOME: dir },
    version: '0',
    logger: createLogger({ level: 'silent' }),
  });
  onTestFinished(() => worker.stop());
}

test('ten idle workers build an issue once, although its label stays on all the while', async () => {
  const crew = await startFleet({ config: { github: { relistSeconds: 0.5 }, fleet: { leaseSeconds: 120 } } });
  const { api } = watchBoard(crew);
  for (let count = 0; count < 10; count++)
    await addLightWorker(crew, `worker-${count}`, (await api.fleet.pair.mutate({})).code);
  await untilStatus(crew, { workers: Array(10).fill({ state: 'idle' }) });

  const labelWrites = gate();
  crew.sim.inject({ method: 'DELETE', path: /\/labels\//, before: labelWrites.opened });
  const issue = await crew.ask();
  await untilStatus(crew, { jobs: [{ state: 'publishing' }] });
  expect(await crew.owner.labels(REPO, issue)).toEqual(['pending/agent']);
  labelWrites.open();

  await crew.untilPull(issue);
  await crew.settled();
  expect((await crew.history(issue)).runs).toHaveLength(1);
  expect(crew.runs).toHaveLength(1);
  expect(await crew.owner.pulls(REPO, 'all')).toHaveLength(1);
});
