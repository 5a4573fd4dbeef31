import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { git } from '@nightcrew/host';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { version } from '../../package.json';
import { machineWithGitHub } from '../cli/github.ts';
import { newMachine, ROOT } from '../support/machine.ts';

vi.setConfig({ testTimeout: 900_000 });

const dir = mkdtempSync(join(tmpdir(), 'nightcrew-install-'));
const origin = join(dir, 'origin');
afterAll(() => rmSync(dir, { recursive: true, force: true }));

// A repository of the working tree as it is now, committed or not.
beforeAll(async () => {
  const files = await git(ROOT, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(origin, file));
  }
  const config = { 'user.name': 'test', 'user.email': 'test@example.com', 'commit.gpgSign': 'false' };
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']]) await git(origin, args, { config });
});

/** Installing needs this machine's registry settings, but nothing that the npm running these tests has added. */
function npm(cwd, args) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|VITEST)/.test(name));
  const PATH = process.env.PATH.split(':')
    .filter((folder) => !folder.includes('node_modules/.bin'))
    .join(':');
  const env = { ...Object.fromEntries(inherited), PATH, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  return execa('npm', args, { cwd, env, extendEnv: false, stdin: 'ignore' });
}

async function freshClone(name) {
  await git(dir, ['clone', origin, name]);
  return join(dir, name);
}

/** The demo runs the controller, its database and prompts, the worker and git, so it misses no packaged file. */
async function expectWorkingInstall(prefix) {
  const { run } = newMachine({}, join(prefix, 'bin/nightcrew'));
  expect((await run(['--version'])).stdout).toBe(version);
  expect(await run(['demo'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Closes #1') });
}

test('on a fresh clone, npm test and npm start install and build what is missing', async () => {
  const clone = await freshClone('clone');
  const tested = await npm(clone, ['test', '--', 'test/quick/docs.test.ts', '-t', 'links to every page']);
  expect(tested.stderr).toMatch(/Installing dependencies.*Building/s);
  expect(tested.stdout).toContain('1 passed');
  expect(await git(clone, ['status', '--porcelain'])).toBe('');
  expect(await npm(clone, ['run', '--silent', 'build'])).toMatchObject({ stdout: '', stderr: '' });

  rmSync(join(clone, 'dist'), { recursive: true });
  const { spawn, home } = await machineWithGitHub();
  const options = { cwd: clone, env: { npm_config_update_notifier: 'false' }, detached: true };
  // A service manager signals npm alone. Ctrl-C signals the whole group, and npm passes it on as well.
  for (const stop of [(pid) => process.kill(pid, 'SIGTERM'), (pid) => process.kill(-pid, 'SIGINT')]) {
    const start = spawn('npm', ['start', '--', 'acme/shop'], options);
    await start.printed(/Watching +acme\/shop/);
    stop(start.pid);
    expect((await start).exitCode, start.output).toBe(0);
    expect(readdirSync(home)).not.toContain('controller.json');
  }
});

test('it runs from a packed tarball, installed globally', async () => {
  const clone = await freshClone('packed');
  await npm(clone, ['pack', '--pack-destination', dir]);
  rmSync(clone, { recursive: true });
  const prefix = join(dir, 'from-tarball');
  await npm(dir, ['install', '--global', '--prefix', prefix, `./nightcrew-${version}.tgz`]);
  await expectWorkingInstall(prefix);
});

test('it runs after a global install from a git URL', async () => {
  const prefix = join(dir, 'from-git');
  await npm(dir, ['install', '--global', '--install-links', '--prefix', prefix, `git+${pathToFileURL(origin)}`]);
  await expectWorkingInstall(prefix);
});
