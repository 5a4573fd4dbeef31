import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { copyBlankDatabase } from '../support/embedded-template.ts';
import { expectRefusal, newMachine } from '../support/machine.ts';
import { obliging } from '../support/puppet.ts';

const WORKFLOW = '.github/workflows/ci.yml';
const CONVERSATION = Buffer.from([0, 255, 10, 1, 2]);

/** Issue 1 has a held commit, with evidence. Issue 2 is being worked on, and has a checkpoint and a conversation. */
export async function crewInMidFlight() {
  const crew = await startCrew({
    repo: { skipDesign: true },
    config: { fleet: { checkpointSeconds: 0.2, leaseSeconds: 5 } },
    play(run) {
      run.write(run.number === 1 ? WORKFLOW : 'half.txt', 'unpublished\n');
      if (run.number !== 1) return run.ended;
      writeFileSync(join(run.env.NIGHTCREW_EVIDENCE, 'report.txt'), 'It passes.');
      return { outcome: 'changed', body: 'Adds CI.' };
    },
  });
  await crew.untilLabels(await crew.ask(), 'pending/human');
  await crew.ask();
  await crew.untilRun(2);
  const pins = 'git --git-dir "$NIGHTCREW_HOME"/controller/mirrors/*.git log --glob=refs/items --name-only';
  await eventually(async () => expect((await crew.machine.spawn('sh', ['-c', pins])).stdout).toContain('half.txt'));
  // A custom agent keeps no conversation, so the file is put where the controller stores one.
  mkdirSync(join(crew.machine.home, 'controller/conversations'), { recursive: true });
  writeFileSync(join(crew.machine.home, 'controller/conversations/2-ab'), CONVERSATION);
  return crew;
}

export async function backUp(machine) {
  const file = join(machine.dir, 'crew.tar.gz');
  const { exitCode, stderr } = await machine.run(['backup', file]);
  expect({ exitCode, stderr }).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('Taking a snapshot') });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  return file;
}

export async function restoreElsewhere(crew, file, env = {}) {
  const machine = newMachine({ GITHUB_API_URL: crew.sim.url, GITHUB_TOKEN: crew.owner.token, ...env });
  if (!env.DATABASE_URL) await copyBlankDatabase(join(machine.home, 'controller/db'));
  const { exitCode, stderr } = await machine.run(['restore', file]);
  expect(exitCode, stderr).toBe(0);
  expect(existsSync(join(machine.home, 'config.yaml'))).toBe(true);
  expect(readFileSync(join(machine.home, 'controller/conversations/2-ab'))).toEqual(CONVERSATION);
  const files = join(machine.home, 'controller/stored-files');
  expect(readdirSync(files).map((name) => readFileSync(join(files, name), 'utf8'))).toEqual(['It passes.']);
  return machine;
}

export async function expectWorkToFinish(crew, machine, file) {
  crew.puppet.play = obliging;

  await machine.run(['start']).printed(/is running at/);
  expectRefusal(await machine.run(['restore', file]), 1, 'is running');
  await crew.label(1);
  await Promise.all([crew.untilPull(1), crew.untilPull(2)]);
  expect(await crew.owner.readFile(REPO, WORKFLOW, 'feature/issue-1')).toBe('unpublished\n');
  expect(await crew.owner.readFile(REPO, 'half.txt', 'feature/issue-2')).toBe('unpublished\n');
  expect(crew.runs.map(({ number }) => number)).toEqual([1, 2, 2]);
}
