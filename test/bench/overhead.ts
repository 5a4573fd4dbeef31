import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { withRig } from './rig.ts';

const JOBS = 100;
const WORKERS = 2;
const SLOTS = 20;
const AGENT = `cat >/dev/null; sleep 5; echo done >"work-$$.txt"
echo '{"outcome":"changed","body":"Did it."}' >"$NIGHTCREW_RESULT_FILE"`;

/** What a person would write for the same work: no queue, no leases and no comments. */
const SCRIPT = `set -e
cd "$1"
git fetch --quiet --no-write-fetch-head origin
git worktree add --quiet --detach "../work-$2" origin/main
cd "../work-$2"
echo prompt | NIGHTCREW_RESULT_FILE="../result-$2" sh "$3"
git add --all
git -c user.name=Script -c user.email=script@example.com commit --quiet --message "Do $2"
git push --quiet origin "HEAD:refs/heads/script-$2"
curl --silent --fail --output /dev/null --header "Authorization: Bearer $TOKEN" "$PULLS" \\
  --data '{"title":"Do","base":"main","head":"script-'$2'"}'`;

export function overhead({ signal, progress }) {
  return withRig(signal, async (rig) => {
    const agent = join(rig.dir, 'agent.sh');
    writeFileSync(agent, AGENT);
    progress('running the script');
    const script = await timeScript(rig, agent);
    progress('running Nightcrew');
    const ours = await timeFleet(rig, agent);
    return [
      { name: `${JOBS} jobs, by a script`, value: script, unit: 's' },
      { name: `${JOBS} jobs, by Nightcrew`, value: ours, unit: 's' },
      { name: 'Nightcrew beside the script', value: ours / script, unit: '×', atMost: 1.25 },
    ];
  });
}

async function timeScript({ dir, bin, sim, owner }, agent) {
  const repo = await owner.createRepo('scripted');
  const url = Object.assign(new URL(`${sim.url}/${repo}.git`), { username: 'script', password: owner.token });
  const env = { PATH: bin, HOME: dir, TOKEN: owner.token, PULLS: `${sim.url}/repos/${repo}/pulls` };
  const run = execa({ cwd: dir, env, extendEnv: false });
  let next = 0;
  const from = performance.now();
  // A clone for each lane, since git fails when a fetch meets a half-made worktree.
  const lane = async (_, nth) => {
    await run('git', ['clone', '--quiet', '--no-checkout', url.href, `clone-${nth}`]);
    while (next < JOBS) await run('sh', ['-c', SCRIPT, 'sh', `clone-${nth}`, String(next++), agent]);
  };
  await Promise.all(Array.from({ length: SLOTS }, lane));
  return (performance.now() - from) / 1000;
}

async function timeFleet(rig, agent) {
  const repo = await rig.owner.createRepo('shop');
  const github = { writeIntervalMs: 0, requestsPerMinute: 60_000 };
  const config = { github, repos: [{ name: repo, skipDesign: true }] };
  const controller = rig.controller(config, { DATABASE_URL: await rig.newDatabase() });
  await controller.start('--no-worker');
  await controller.cli('pause');
  for (let nth = 0; nth < WORKERS; nth++) {
    const worker = { sandbox: 'off', slots: SLOTS / WORKERS, agents: { sleeper: { command: ['sh', agent] } } };
    (await rig.worker(controller, `worker-${nth}`, worker)).spawn('worker', 'run');
  }
  for (let nth = 0; nth < JOBS; nth++) await rig.person.openIssue(repo, { title: 'Do', labels: ['pending/agent'] });
  const isReady = async () => {
    const { jobs, workers } = JSON.parse(await controller.cli('status', '--json'));
    return jobs.length === JOBS && workers.every(({ state }) => state === 'idle');
  };
  await rig.until('the queue to fill', isReady, 500);
  await controller.cli('resume');
  const from = Date.now();
  const opened = () => rig.requests().filter(({ path, status }) => path === `/repos/${repo}/pulls` && status === 201);
  return ((await rig.until('the pull requests', () => opened()[JOBS - 1], 500)).at - from) / 1000;
}
