import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, startCrew } from '../support/crew.ts';
import { addWorker } from '../support/fleet.ts';
import { CONFIG, machineWithGitHub } from './github.ts';

test('with no controller, rehearse reports a failure with its output and fix, and doctor follows each result', async () => {
  const { run, configure, install, owner } = await machineWithGitHub();
  const commit = await owner.commit('acme/shop', 'main', { 'words.txt': 'from the base\n' });
  const use = (check) => configure({ ...CONFIG, repos: [{ name: 'acme/shop', setup: 'cat words.txt > made', check }] });
  async function expectDoctor(finding, verdict) {
    const { stdout, exitCode } = await run(['doctor']);
    expect(stdout).toMatch(finding);
    expect({ exitCode, verdict: stdout.split('\n').at(-1) }).toEqual({ exitCode: 0, verdict });
  }
  const unproven = 'Nightcrew can start, but jobs may fail until a rehearsal passes for: acme/shop.';

  use('cat made && tester');
  await expectDoctor(/! acme\/shop rehearsal +Never rehearsed/, unproven);
  const failed = await run(['rehearse']);
  expect(failed.stderr).toContain('Running check: cat made && tester');
  expect(failed.stdout).toMatch(/from the base.*✓ setup.*✗ check.*tester was not found. Install it/s);
  expect(failed.exitCode).toBe(1);
  await expectDoctor(/! acme\/shop rehearsal +check failed/, unproven);

  install('tester', 'exit 0');
  const passed = await run(['rehearse', '--json']);
  expect(JSON.parse(passed.stdout)).toMatchObject({ ok: true, rehearsals: [{ commit, failure: null }], problems: [] });
  expect(passed.exitCode).toBe(0);
  await owner.call('PATCH', '/repos/acme/shop', { name: 'store' });
  await run(['rehearse']);
  await expectDoctor(/✓ acme\/shop rehearsal +passed/, 'Nightcrew is ready.');

  use('tester --all');
  await expectDoctor(/! acme\/shop rehearsal +Not rehearsed with its present check/, unproven);
});

test('rehearse goes on past a repository that is missing, and passes over one that this machine gets no jobs for', async () => {
  const { run, configure } = await machineWithGitHub();
  configure({ ...CONFIG, repos: ['acme/gone', { name: 'acme/phone', requiredTags: ['xcode'] }, 'acme/shop'] });
  const { stdout, exitCode } = await run(['rehearse', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    rehearsals: [{ repo: 'acme/shop', steps: [], failure: null }],
    problems: [expect.stringContaining('acme/gone was not found')],
  });
  expect(exitCode).toBe(2);
});

test('Ctrl-C ends a rehearsal, and leaves no process, checkout or copy of the repository', async () => {
  const { run, configure, dir, home, temp } = await machineWithGitHub();
  const setup = 'echo "$$ $PWD" > ~/at.new; mv ~/at.new ~/at; exec sleep 600';
  configure({ ...CONFIG, repos: [{ name: 'acme/shop', setup }] });
  const running = run(['rehearse']);
  await eventually(() => expect(existsSync(join(dir, 'at'))).toBe(true));
  const [pid, checkout] = readFileSync(join(dir, 'at'), 'utf8').trim().split(' ');
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('error: Stopped.') });
  expect(() => process.kill(Number(pid), 0)).toThrow();
  expect([checkout.startsWith(home), existsSync(checkout)]).toEqual([true, false]);
  expect(readdirSync(temp).filter((name) => name.startsWith('nightcrew'))).toEqual([]);
});

test('a running controller and a paired machine with no GitHub token each rehearse, and status has both', async () => {
  const crew = await startCrew({ repo: { setup: 'installer', check: 'true' } });
  const { machine } = await addWorker(crew, 'nas', { programs: { installer: 'exit 0' } });
  const { worker } = JSON.parse(readFileSync(join(machine.home, 'config.yaml'), 'utf8'));
  machine.configure({ worker, repos: [{ name: 'acme/shop', sandboxWritable: ['~/cache'] }] });
  expect((await machine.run(['doctor'])).stdout).toMatch(/! acme\/shop rehearsal/);
  expect(await machine.run(['rehearse'])).toMatchObject({ exitCode: 0 });
  expect((await machine.run(['doctor'])).stdout).toMatch(/✓ acme\/shop rehearsal.*Nightcrew is ready/s);
  machine.configure({ worker, repos: [{ name: 'acme/other', setup: 'copied from a controller' }] });
  expect(await machine.run(['rehearse', 'acme/other'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("acme/other is not in the controller's configuration"),
  });
  expect(await crew.machine.run(['rehearse'])).toMatchObject({ exitCode: 1 });

  await eventually(async () => {
    const status = await crew.cli('status');
    expect(status).toMatch(/acme\/shop +nas .*s +passed/);
    expect(status).toMatch(/acme\/shop .* setup failed/);
  });
});
