import { startDeepQueue } from './deep-queue.ts';
import { quantile } from './quantile.ts';
import { withRig } from './rig.ts';
import { connectStandIn } from './stand-in.ts';

const WORKERS = 200;
const FINISHED = 100_000;
const WARM_UP = 100;
const SAMPLES = 500;
const LONGEST_PAUSE_MS = 50;
const CALLERS = 8;
const TURNS = 1600;

export function queue({ signal, progress }) {
  return withRig(signal, async (rig) => {
    const withQueue = async (finished, use) => {
      progress(`filling a queue that has ${finished} finished jobs`);
      const deep = await startDeepQueue(rig, finished, progress);
      const workers = [];
      const connect = async (count) => {
        while (workers.length < count) workers.push(await connectStandIn(deep, `worker-${workers.length}`, signal));
        return workers;
      };
      try {
        return await use(connect, deep.sql);
      } finally {
        await Promise.all(workers.map((worker) => worker.close()));
        await Promise.all([deep.controller.stop(), deep.sql.end()]);
      }
    };
    const aged = await withQueue(FINISHED, async (connect) => handOvers(rig, await connect(WORKERS)));
    const { fresh, ours, bare } = await withQueue(0, async (connect, sql) => {
      const callers = [...(await connect(CALLERS))];
      const ours = await rateOf(callers.map(({ turnOver }) => turnOver));
      const fresh = await handOvers(rig, await connect(WORKERS));
      return { fresh, ours, bare: await bareRate(sql) };
    });
    const p95 = quantile(fresh, 0.95);
    return [
      { name: 'Slot freed to next job, median', value: quantile(fresh, 0.5), unit: 'ms' },
      { name: 'Slot freed to next job, p95', value: p95, unit: 'ms', atMost: 30 },
      { name: 'The same p95 with a long history', value: quantile(aged, 0.95) / p95, unit: '×', atMost: 1.5 },
      { name: 'Jobs a second, through tRPC', value: Math.round(ours) },
      { name: 'Jobs a second, in bare SQL', value: Math.round(bare) },
      { name: 'tRPC beside bare SQL', value: ours / bare, unit: '×', atLeast: 0.2 },
    ];
  });
}

async function handOvers(rig, workers) {
  const times = [];
  for (let nth = 0; nth < WARM_UP + SAMPLES; nth++) {
    await rig.sleep(Math.random() * LONGEST_PAUSE_MS);
    const from = performance.now();
    await workers[nth % workers.length].turnOver();
    times.push(performance.now() - from);
  }
  return times.slice(WARM_UP);
}

/** Turns a second, with every caller going as fast as it can. */
async function rateOf(callers) {
  const take = (turns) =>
    Promise.all(
      callers.map(async (turn) => {
        for (let nth = 0; nth < turns / callers.length; nth++) await turn();
      }),
    );
  await take(TURNS / 4);
  const from = performance.now();
  await take(TURNS);
  return (TURNS * 1000) / (performance.now() - from);
}

/** The least that a queue can do, on a copy of the same table: one statement to claim and one to complete. */
async function bareRate(sql) {
  await sql`create table bare (like jobs including all)`;
  await sql`insert into bare select * from jobs`;
  await sql`analyze bare`;
  const turn = async () => {
    const [{ id }] = await sql`
      update bare set state = 'running', lease_id = id, lease_until = now() + interval '30 seconds'
      where id = (select id from bare where state = 'queued'
        order by priority, stage_rank, queued_at, id limit 1 for update skip locked)
      returning id`;
    await sql`update bare set state = 'done', lease_id = null where id = ${id} and lease_id = ${id}`;
  };
  return rateOf(Array(CALLERS).fill(turn));
}
