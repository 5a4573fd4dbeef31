import { join } from 'node:path';
import { configSchema } from '@nightcrew/protocol';
import { Item } from '../../apps/worker/src/item.ts';
import { listIds } from '../../apps/worker/src/state-file.ts';
import { withCrew } from './crew.ts';
import { quantile } from './quantile.ts';

const LABELS = 10;
const SETUP = 'sleep 15';
const POLL_MS = configSchema.parse({}).github.pollSeconds * 1000;

export async function warmStart({ signal, progress }) {
  const bare = await measure(signal, progress, undefined);
  const slow = await measure(signal, progress, SETUP);
  return [
    { name: 'Label to start with no setup, median', value: bare.median, unit: 's' },
    { name: 'With a setup of 15 s, first job', value: slow.first, unit: 's' },
    { name: 'With a setup of 15 s, later, median', value: slow.median, unit: 's' },
    { name: 'What that setup adds', value: slow.median - bare.median, unit: 's', atMost: 0.5 },
  ];
}

function measure(signal, progress, setup) {
  const run = async (crew) => {
    const first = (await crew.runJob(await crew.openIssue())) / 1000;
    const seconds = [];
    for (let slice = 0; slice < LABELS; slice++) {
      const issue = await crew.openIssue();
      // The figure is that of a worker that has been idle for long enough.
      if (setup) await crew.until('a spare checkout', () => hasSpare(crew.home), 250);
      await crew.nextPoll();
      // The same moments of the poll's cycle for both, so that the difference is not the luck of the draw.
      await crew.sleep(((slice + 0.5) / LABELS) * POLL_MS);
      seconds.push((await crew.runJob(issue)) / 1000);
      progress(`${setup ?? 'no setup'}, label ${slice + 1} of ${LABELS}: ${seconds.at(-1).toFixed(2)} s`);
    }
    return { first, median: quantile(seconds, 0.5) };
  };
  return withCrew(signal, run, async (_sim, _owner, name) => ({ repos: [{ name, setup }] }));
}

async function hasSpare(home) {
  const dir = join(home, 'local-worker', 'spares');
  const spares = await Promise.all((await listIds(dir)).map((id) => Item.load(dir, id)));
  return spares.some((spare) => spare?.state.setup);
}
