import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, REPO } from '../support/crew.ts';
import { createNetwork } from './namespaces.ts';
import { runsOf, startFleet, whileFrozen } from './support.ts';

const PATIENCE_MS = 600_000;

// It needs no network, and waits in mid-job for as long as its machine has a `hold` file.
const AGENT = `
cat > /dev/null
number=\${NIGHTCREW_ITEM#*#}
echo "$number" > "issue-$number.txt"
while [ -e "$ORDERS.hold" ]; do echo "$number" > "$ORDERS.held"; sleep 0.2; done
echo '{ "outcome": "changed", "body": "Done." }' > "$NIGHTCREW_RESULT_FILE"
`;

// Each in mid-job, one worker is killed, one is frozen past its lease, and one loses the network for as long. Then the
// controller is killed.
test('thirty issues give thirty pull requests through a kill, a freeze, a partition and a restart', {
  timeout: PATIENCE_MS,
}, async () => {
  const names = ['desktop', 'laptop', 'nas'];
  const { host, addWorker, whileCutOff } = await createNetwork(names);
  const server = { host, allowPlainHttp: true };
  const orders = mkdtempSync(join(tmpdir(), 'nightcrew-orders-'));
  onTestFinished(() => rmSync(orders, { recursive: true, force: true }));
  const config = { server, jobs: { attempts: 1 }, fleet: { leaseSeconds: 6, checkpointSeconds: 1 } };
  const crew = await startFleet({ boot: true, repo: { agent: 'script' }, config });
  const workers = [];
  for (const name of names) {
    const script = { command: ['sh', '-c', AGENT], env: { ORDERS: join(orders, name) } };
    workers.push(await addWorker(crew, name, { config: { slots: 1, agents: { script } } }));
  }
  const [desktop, laptop, nas] = workers;
  const hold = ({ name }) => writeFileSync(join(orders, `${name}.hold`), '');
  const letGo = ({ name }) => rmSync(join(orders, `${name}.hold`));
  const heldItem = async ({ name }) => {
    const file = join(orders, `${name}.held`);
    rmSync(file, { force: true });
    return eventually(() => readFileSync(file, 'utf8').trim() || expect.fail(`${name} holds no job`));
  };
  const issues = [];
  // In batches, so that work is left for each fault however long the one before it took.
  const ask = async (count) => {
    for (let asked = 0; asked < count; asked++) issues.push(await crew.ask());
  };

  workers.forEach(hold);
  await ask(10);
  const [onDesktop, onLaptop] = await Promise.all(workers.map(heldItem));

  // The agent finishes while its worker is away, so a worker that comes back has a stale result.
  const loseJob = async (worker, item) => {
    letGo(worker);
    await eventually(async () => expect(await runsOf(crew, item)).toContain(`${worker.name}: lost`), PATIENCE_MS);
  };
  await desktop.stop('SIGKILL');
  const onNas = await whileFrozen(laptop, async () => {
    letGo(nas);
    await Promise.all([loseJob(desktop, onDesktop), loseJob(laptop, onLaptop)]);
    hold(nas);
    await ask(10);
    return heldItem(nas);
  });
  await whileCutOff(nas, () => loseJob(nas, onNas));
  await ask(10);
  await crew.restart('SIGKILL');

  await eventually(async () => expect((await crew.owner.pulls(REPO)).length).toBeGreaterThanOrEqual(30), PATIENCE_MS);
  await crew.settled();
  const branches = (await crew.owner.pulls(REPO, 'all')).map(({ head }) => head.ref);
  expect(branches.sort()).toEqual(issues.map((number) => `feature/issue-${number}`).sort());
  for (const number of issues) {
    expect(await crew.owner.readFile(REPO, `issue-${number}.txt`, `feature/issue-${number}`)).toBe(`${number}\n`);
    expect(await crew.owner.labels(REPO, number)).toEqual(['pending/PR']);
  }
});
