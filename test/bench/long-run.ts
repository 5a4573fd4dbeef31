import { residentMb } from './footprint.ts';
import { withRig } from './rig.ts';

const JOBS = 5000;
/** By then the caches that have a bound are full. */
const SETTLED_AT = 1000;
const MOST_GROWTH = { controller: 1.05, worker: 1.1 };
const BATCH = 250;
const ISSUES = 50;
const AGENT = `cat >/dev/null; echo '{"outcome":"reply","body":"Which thing?"}' >"$NIGHTCREW_RESULT_FILE"`;
const PROBED = { NODE_OPTIONS: `--expose-gc --import ${new URL('heap-probe.mjs', import.meta.url)}` };

export function longRun({ signal, progress }) {
  return withRig(signal, async (rig) => {
    const repo = await rig.owner.createRepo('shop');
    const config = { repos: [repo], github: { writeIntervalMs: 0, requestsPerMinute: 60_000, pollSeconds: 0.5 } };
    const controller = rig.controller(config, { ...PROBED, DATABASE_URL: await rig.newDatabase() });
    await controller.start('--no-worker');
    const settings = { slots: 4, agents: { asker: { command: ['sh', '-c', AGENT] } } };
    const worker = (await rig.worker(controller, 'laptop', settings, PROBED)).spawn('worker', 'run');
    const samples = {};
    for (let done = ISSUES; done <= JOBS; done += ISSUES) {
      await seeThrough(rig, repo);
      if (done % BATCH > 0) continue;
      samples[done] = { controller: await weigh(rig, controller.process), worker: await weigh(rig, worker) };
      progress(`${done} jobs: ${JSON.stringify(samples[done])}`);
    }
    return ['controller', 'worker'].flatMap((name) => {
      const growth = (kind) => samples[JOBS][name][kind] / samples[SETTLED_AT][name][kind];
      return [
        { name: `Live heap of the ${name}, growth`, value: growth('heap'), unit: '×', atMost: MOST_GROWTH[name] },
        { name: `Resident size of the ${name}, growth`, value: growth('resident'), unit: '×' },
      ];
    });
  });
}

/** Each issue is new, has one job, and is closed. */
async function seeThrough({ person, until }, repo) {
  const issues = [];
  while (issues.length < ISSUES) issues.push(await person.openIssue(repo, { title: 'Do', labels: ['pending/agent'] }));
  for (const issue of issues) {
    await until('a reply', async () => (await person.labels(repo, issue)).join() === 'pending/human', 500);
    await person.editIssue(repo, issue, { state: 'closed' });
  }
}

async function weigh({ until }, child) {
  child.output = '';
  child.kill('SIGUSR2');
  const [, bytes] = await until('the heap probe', () => /live bytes: (\d+)\n/.exec(child.output));
  return { heap: Number((bytes / 2 ** 20).toFixed(1)), resident: Math.round(await residentMb(child)) };
}
