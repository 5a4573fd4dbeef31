import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { runsOf, startFleet, untilStatus } from './support.ts';

const ISSUES = [1, 2, 3, 4, 5];

/** Two workers on one account, and five issues. Returns once each has its pull request. */
async function workUnderLimit(LIMIT_SECONDS, repo) {
  const config = { jobs: { attempts: 1 }, fleet: { leaseSeconds: 120 } };
  const crew = await startFleet({ repo: { agent: 'claude', ...repo }, config });
  const executable = fileURLToPath(new URL('limited-claude.mjs', import.meta.url));
  const claude = { executable, env: { ANTHROPIC_API_KEY: 'dummy-key', LIMIT_SECONDS } };
  await crew.cli('pause');
  for (const name of ['desktop', 'laptop'])
    await addWorker(crew, name, {
      config: { slots: 1, agents: { claude, puppet: crew.puppet.agent('puppet', name) } },
    });
  for (const _ of ISSUES) await crew.ask();
  await crew.cli('resume');
  const runs = [];
  for (const issue of ISSUES) await crew.untilPull(issue);
  for (const issue of ISSUES) runs.push((await crew.history(issue)).runs);
  return { crew, runs };
}

test('five jobs that meet a usage limit all resume after its reset, with their files and at no attempt', async () => {
  const { crew, runs } = await workUnderLimit(1);
  for (const issue of ISSUES) {
    const own = runs[issue - 1];
    expect(own.map(({ agent, ending }) => `${agent}: ${ending}`)).toEqual(['claude: usage-limit', 'claude: changed']);
    const resetsAt = await crew.owner.readFile(REPO, 'resets-at.txt', `feature/issue-${issue}`);
    expect(Date.parse(own[1].startedAt)).toBeGreaterThanOrEqual(Number(resetsAt));
  }
});

test('a run that is cancelled between two checkpoints still tells what it cost', async () => {
  const executable = fileURLToPath(new URL('costly-claude.mjs', import.meta.url));
  const atWork = ({ machine }) => join(machine.home, 'at-work');
  const crew = await startCrew({
    repo: { agent: 'claude', skipDesign: true, check: 'false' },
    config: (given) => ({
      fleet: { checkpointSeconds: 600 },
      worker: { agents: { claude: { executable, env: { ANTHROPIC_API_KEY: 'dummy-key', AT_WORK: atWork(given) } } } },
    }),
  });
  const issue = await crew.ask();
  await eventually(() => expect(existsSync(atWork(crew))).toBe(true));
  await crew.label(issue, 'pending/human');
  await eventually(async () =>
    expect(await crew.history(issue)).toMatchObject({ runs: [{ ending: 'stopped' }], usage: { costUsd: 8 } }),
  );
});

test('five jobs move to the fallback agent while the limit lasts on every worker', async () => {
  const { crew, runs } = await workUnderLimit(3600, { fallbackAgents: ['puppet'] });
  for (const own of runs) expect(own.at(-1)).toMatchObject({ agent: 'puppet', ending: 'changed' });
  // Each worker may have begun one job before the first met the limit.
  expect(runs.flat().filter(({ agent }) => agent === 'claude').length).toBeOneOf([1, 2]);
  const { workers } = await crew.status();
  expect(workers.map(({ agents }) => agents[0].limitedUntil)).toEqual([expect.any(String), expect.any(String)]);
  expect(await crew.cli('status')).toContain('claude (limit resets in');
});

test('a worker whose agent is moved from under it says so, and takes no job until it is back', async () => {
  const crew = await startFleet({ config: { jobs: { attempts: 1 } } });
  const { command, vendor } = crew.puppet.agent('puppet', 'laptop');
  const laptop = await addWorker(crew, 'laptop', {
    config: { agents: { puppet: { command: ['my-agent', ...command.slice(1)], vendor } } },
    programs: { 'my-agent': 'exec node "$@"' },
  });
  const untilProblem = (problem) =>
    untilStatus(crew, {
      workers: [{ agents: expect.arrayContaining([expect.objectContaining({ name: 'puppet', problem })]) }],
    });
  await untilProblem(null);

  const [onPath, elsewhere] = ['bin/my-agent', 'my-agent'].map((path) => join(laptop.machine.dir, path));
  renameSync(onPath, elsewhere);
  await untilProblem(expect.stringContaining('my-agent'));
  const issue = await crew.ask();
  await untilStatus(crew, { jobs: [{ state: 'queued', waitingFor: expect.stringContaining('my-agent') }] });
  renameSync(elsewhere, onPath);
  await crew.untilPull(issue);
  expect(await runsOf(crew, issue)).toEqual(['laptop: changed']);
});

test('work that only an offline worker can take wakes it', async () => {
  const card = createSocket('udp4');
  await once(card.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => card.close());
  const { address, port } = card.address();
  const wake = { desktop: { mac: '02:00:00:00:00:01', address, port } };
  const crew = await startFleet({ repo: { requiredTags: ['gpu'] }, config: { fleet: { wake } } });
  const desktop = await addWorker(crew, 'desktop', { config: { tags: ['gpu'] } });
  await addWorker(crew, 'nas');
  const ready = { agents: expect.arrayContaining([expect.objectContaining({ name: 'puppet', problem: null })]) };
  await untilStatus(crew, { workers: [ready, ready] });
  await desktop.stop();

  const woken = once(card, 'message');
  const issue = await crew.ask();
  await woken;
  await untilStatus(crew, { jobs: [{ waitingFor: 'nas lacks the tag gpu' }] });
  await desktop.start();
  await crew.untilPull(issue);
  expect(crew.runs.map(({ machine }) => machine)).toEqual(['desktop']);
});
