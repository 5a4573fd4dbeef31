import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate, obliging } from '../support/puppet.ts';

test('a job that keeps failing is tried three times, across a restart, and leaves one comment', async () => {
  const crew = await startCrew({
    boot: true,
    repo: { skipDesign: true },
    config: { jobs: { retrySeconds: 600 } },
    play(run) {
      run.write('tries.txt', `${run.read('tries.txt') ?? ''}x`);
      throw new Error('the kettle exploded');
    },
  });
  const waitsFor = (words) =>
    eventually(async () =>
      expect((await crew.status()).jobs).toMatchObject([{ waitingFor: expect.stringContaining(words) }]),
    );
  const issue = await crew.ask();
  await waitsFor('attempt 2 of 3');
  await crew.restart('SIGKILL');
  await crew.cli('retry', issue);
  await waitsFor('attempt 3 of 3');
  await crew.cli('retry', issue);

  await crew.untilLabels(issue, 'pending/human');
  await crew.settled();
  expect(await crew.said(issue)).toEqual([expect.stringMatching(/failed after 3 attempts[\s\S]*the kettle exploded/)]);
  expect(crew.runs[2].read('tries.txt')).toBe('xxx');
});

test('setup runs first, local files stay local, and a failing check goes back to the agent', async () => {
  const crew = await startCrew({
    files: { '.nightcrew/prompts/build.extra.md': '\uFEFFUse tabs.\r\nAlways.\r\n' },
    repo: {
      skipDesign: true,
      language: 'Portuguese',
      setup: 'echo ready > prepared.txt',
      check: 'test -f fixed.txt || { echo NOT-FIXED; exit 1; }',
    },
    env: { UNRELATED_SECRET: 'not for agents' },
    before({ machine }) {
      mkdirSync(join(machine.home, 'files', REPO), { recursive: true });
      writeFileSync(join(machine.home, 'files', REPO, '.env'), 'API_KEY=correct-horse-battery\n');
    },
    play(run) {
      run.print(`setup said ${run.read('prepared.txt')} and the file says ${run.read('.env')}`);
      if (run.prompt.includes('NOT-FIXED\n')) run.write('fixed.txt', 'yes');
      return obliging(run);
    },
  });
  const issue = await crew.ask();
  const pull = await crew.untilPull(issue);

  const files = await crew.owner.list(`/repos/${REPO}/pulls/${pull}/files`);
  expect(files.map(({ filename }) => filename).sort()).toEqual(['fixed.txt', 'issue-1.txt']);
  expect(crew.runs).toHaveLength(2);
  expect(crew.runs[0].prompt).toContain("## This repository's rules\n\nUse tabs.\nAlways.\n");
  expect(crew.runs[0].prompt).toContain('Write to people in Portuguese');
  expect(JSON.stringify(crew.runs[0].env)).not.toMatch(/sim_acme|not for agents|nc[aw]_/);
  const log = await crew.cli('logs', issue);
  expect(log).toContain('setup said ready\n and the file says API_KEY=[redacted]');
  expect(await crew.cli('logs', issue, '--prompt')).toContain('Use tabs.');
});

test('a check that never passes publishes nothing', async () => {
  const crew = await startCrew({ repo: { skipDesign: true, check: 'echo STILL-RED; false' } });
  const issue = await crew.ask();
  await crew.untilLabels(issue, 'pending/human');
  expect(await crew.said(issue)).toEqual([expect.stringMatching(/also fails on the base branch.*STILL-RED/s)]);
  expect(crew.runs).toHaveLength(3);
  expect((await crew.owner.request('GET', `/repos/${REPO}/branches/feature/issue-1`)).status).toBe(404);
});

test("an agent can read an earlier issue's trusted discussion, and its log can be followed", async () => {
  const finishing = gate();
  const crew = await startCrew({
    async play(run) {
      const { stdout } = await execa('nightcrew-discussion', ['1'], { cwd: run.cwd, env: run.env, extendEnv: false });
      run.print(stdout);
      await finishing.opened;
      run.print('LAST-WORDS');
      return obliging(run);
    },
  });
  const earlier = await crew.owner.openIssue(REPO, { title: 'Why we round down', body: 'THE-REASON' });
  await crew.as('stranger', 'read').comment(REPO, earlier, 'STRANGER-SAYS');
  const issue = await crew.ask();
  await crew.untilRun(1);
  const following = crew.machine.run(['logs', `${crew.sim.url}/${REPO}/issues/${issue}`, '-f']);
  await following.printed(/THE-REASON/);
  finishing.open();

  const { stdout, exitCode } = await following;
  expect(exitCode).toBe(0);
  expect(stdout).toContain('LAST-WORDS');
  expect(stdout).not.toContain('STRANGER-SAYS');
});

test('several repositories share one queue, and a job whose agent is missing says so', async () => {
  const crew = await startCrew({
    config: { repos: [{ name: REPO, agent: 'nonesuch' }, 'acme/blog'] },
    before: ({ owner }) => owner.createRepo('blog'),
  });
  await crew.ask();
  await crew.owner.openIssue('acme/blog', { title: 'Post', labels: ['pending/agent'] });
  await eventually(async () => expect(await crew.owner.labels('acme/blog', 1)).toEqual(['pending/human']));
  await eventually(async () =>
    expect((await crew.status()).jobs).toMatchObject([
      { item: `${REPO}#1`, waitingFor: expect.stringContaining('has no agent called nonesuch') },
    ]),
  );
  expect(await crew.machine.run(['history', '1'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Say which repository'),
  });
});
