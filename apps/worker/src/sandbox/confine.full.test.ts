import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { configSchema, workerConfigOf } from '@nightcrew/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, Rig } from '../testing/rig.ts';

/** The agent's script writes in the rig's folder, so the home folder is another. */
async function start(settings = () => ({})) {
  const rig = await Rig.create();
  // Not among the temporary folders, where all may be written.
  await mkdir('.cache', { recursive: true });
  const outside = await mkdtemp(join(process.cwd(), '.cache/outside-'));
  onTestFinished(() => rm(outside, { recursive: true }));
  const home = join(outside, 'home');
  await mkdir(home);
  const { writableByRepo, sandboxHosts, diskBudgetGb } = workerConfigOf(configSchema.parse(settings(outside)));
  const config = { sandbox: 'required', sandboxWritable: [rig.root], writableByRepo, sandboxHosts, diskBudgetGb };
  await rig.startWorker('worker', config, { PATH: '/usr/bin:/bin', HOME: home });
  return { rig, outside };
}

test("a repository's jobs share a home folder, which a reviewer only reads and a fork or another repository never sees", async () => {
  const { rig } = await start();
  const run = async (name, options, after = '') => (await rig.run(`ls ~; touch ~/${name}; ${after}`, options)).log;
  await run('first');
  expect(await run('fork', { item: 2, trusted: false })).toBe('');
  expect(await run('other', { item: 3, repo: { id: 8, name: 'acme/other' } })).toBe('');
  expect(await run('review', { access: 'review' }, 'result reviewed Fine')).toBe('first\n');
  expect(await run('second', { item: 4 })).toBe('first\n');
});

test("a repository's path is opened if the worker's own configuration lists it, and never for a fork", async () => {
  const { rig, outside } = await start((outside) => ({
    repos: [{ name: 'Acme/Shop', sandboxWritable: [`${outside}/sdk`] }],
  }));
  const job = (name, more) => ({
    sandboxWritable: [`${outside}/${name}`],
    setup: `touch ${outside}/${name}/x`,
    ...more,
  });
  expect((await rig.run('true', job('sdk'))).report.kind).toBe('result');

  const fork = await rig.run('true', job('sdk', { item: 2, trusted: false }));
  expect(fork.report.failure.output).toContain('Read-only file system');

  const { report } = await rig.run('true', job('sdk/..', { item: 3 }));
  expect(report.failure.message).toContain(`The sandbox does not let it write \`${outside}/x\``);
  expect(report.failure.message).toContain(`This worker did not open \`${outside}\``);
});

test('what jobs keep in the home folder counts against the disk budget, and setup makes it again', async () => {
  const { rig } = await start(() => ({ worker: { diskBudgetGb: 0.002 } }));
  const setup = '[ ! -e ~/store ] && head -c 3000000 /dev/zero > ~/store';
  await rig.run('test -s ~/store', { setup });
  await eventually(() => !rig.has('worker/repos/7.packages'));
  expect((await rig.run('test -s ~/store', { setup })).report.kind).toBe('result');
});

test('a failed command names the host that was refused, and the setting', async () => {
  const { rig } = await start(() => ({ worker: { sandboxHosts: [] } }));
  const address = rig.controller.url.replace('http://', '');
  const { report } = await rig.run('true', { setup: `no_proxy= NO_PROXY= git ls-remote http://${address}/x` });
  expect(report.failure.message).toMatch(new RegExp(`refused a connection to \`${address}\`.*worker.sandboxHosts`));
});
