import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runShell } from '../shell.ts';
import { sandboxFor, temporaryFolder } from '../testing/fixtures.ts';
import { HomeStore, rulesFor } from './index.ts';
import { removeTree } from './layer-files.ts';

const exec = promisify(execFile);

/** A home folder, with an awkward name, that holds the worker's own folder. */
async function newUser(files = {}, prepare = () => ({})) {
  const root = temporaryFolder();
  const home = join(root, 'ada, b:c');
  const own = join(home, '.local/share/nightcrew');
  const cwd = join(own, 'items/1');
  mkdirSync(cwd, { recursive: true });
  const put = (name, text) => {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, text, { mode: 0o755 });
    renameSync(`${path}.new`, path);
  };
  for (const [name, text] of Object.entries(files)) put(name, text);
  const env = { PATH: process.env.PATH, HOME: home, ...(await prepare({ root, home })) };
  const machine = await sandboxFor(env, [own]);
  const newStore = () => new HomeStore(join(own, 'store'), machine);
  const store = newStore();
  onTestFinished(() => removeTree(own));

  async function open(use = 'keep', from = store) {
    const { policy, problem, id, close } = await from.open(use);
    onTestFinished(close);
    expect(problem).toBeNull();
    async function run(command, { rules = [], variables = {} } = {}) {
      const sandbox = machine.with(policy).with({ rules: [...rulesFor('write', [cwd]), ...rules] });
      let output = '';
      const request = { command, cwd, sandbox, mark: root, timeoutMs: 120_000, onLog: (text) => (output += text) };
      const { reason = '' } = await runShell({ ...request, env: { ...env, ...variables } });
      return (output + reason).trim();
    }
    return { run, id, close };
  }

  async function job(command, use, options) {
    const { run, close } = await open(use);
    return run(command, options).finally(close);
  }
  return {
    root,
    home,
    own,
    cwd,
    store,
    newStore,
    put,
    open,
    job,
    read: (name) => readFileSync(join(home, name), 'utf8'),
  };
}

test("a job changes the user's files for the next job, and not for the user", async () => {
  const { home, job, read } = await newUser({ '.store/old': 'old ', '.store/gone': '', '.toolrc': 'a ' });
  expect(await job('cd; echo more >> .store/old; echo b >> .toolrc; rm .store/gone; mkdir .fresh')).toBe('');
  expect(await job('cd; cat .store/old .toolrc; ls .store .fresh')).toBe('old more\na b\n.fresh:\n\n.store:\nold');
  expect([read('.store/old'), read('.store/gone'), read('.toolrc')]).toEqual(['old ', '', 'a ']);
  expect(readdirSync(home)).toEqual(['.local', '.store', '.toolrc']);
});

test("jobs that run together share their files and their locks, and one's end leaves the other's alone", async () => {
  const { cwd, open } = await newUser();
  const [one, two] = await Promise.all([open(), open()]);
  const holding = one.run(`flock ~/lock sh -c 'echo one > ~/note; touch held; until [ -f go ]; do sleep 0.05; done'`);
  await expect.poll(() => existsSync(join(cwd, 'held')), { timeout: 60_000 }).toBe(true);
  expect(await two.run('cat ~/note; flock -n ~/lock true || echo busy; touch go')).toBe('one\nbusy');
  await holding.then(one.close);
  expect(await two.run('cat ~/note')).toBe('one');
});

test('a borrower reads what is kept, a stranger does not, and the writes of both are thrown away', async () => {
  const { own, open, job } = await newUser({ '.store/user': '' });
  const keeper = await open();
  await keeper.run('touch ~/.store/kept');
  const write = 'ls ~/.store; rm ~/.store/*; mkdir -p ~/.store/a/b; chmod 500 ~/.store/a';
  expect(await job(write, 'borrow')).toBe('kept\nuser');
  expect(await job(write, 'apart')).toBe('user');
  expect(await keeper.run('ls ~/.store')).toBe('kept\nuser');
  expect(readdirSync(join(own, 'store.throwaway'))).toEqual([]);
});

test("the user's update of a file wins over what jobs did to it before", async () => {
  const names = ['.tool/edited', '.tool/removed', '.remade/file', '.tool/untouched'];
  const { job, put } = await newUser(Object.fromEntries(names.map((name) => [name, 'v1\n'])));
  await job(
    'cd; for it in edited untouched; do echo job > .tool/$it; done; rm -r .tool/removed .remade; mkdir .remade',
  );
  for (const name of names.slice(0, 3)) put(name, 'v2\n');
  expect(await job(`cd; cat ${names.join(' ')}`)).toBe('v2\nv2\nv2\njob');
});

test("tools' folders outside the home folder are in the layer, whether a variable or a link names them", async () => {
  const { root, job } = await newUser({}, ({ root, home }) => {
    for (const name of ['cargo', 'cache']) mkdirSync(join(root, name));
    writeFileSync(join(root, 'cargo/config.toml'), 'settings\n');
    symlinkSync(join(root, 'cache'), join(home, '.cache'));
    return { CARGO_HOME: join(root, 'cargo') };
  });
  await job('echo crate > $CARGO_HOME/crate; echo wheel > ~/.cache/wheel');
  expect(await job('cat $CARGO_HOME/* ~/.cache/wheel')).toBe('settings\ncrate\nwheel');
  expect([readdirSync(join(root, 'cargo')), readdirSync(join(root, 'cache'))]).toEqual([['config.toml'], []]);
});

test('a credential that the user stores after the layer is mounted stays hidden from later programs', async () => {
  const { open, put } = await newUser({ '.netrc': 'old' });
  const { run } = await open();
  const names = ['.netrc', '.ssh/key', '.config/gh/hosts.yml', '.git-credentials'];
  for (const name of names) put(name, 'secret');
  expect(await run(`cd; cat ${names.join(' ')} 2>/dev/null; echo end`)).toBe('end');
});

describe("an agent CLI's settings and program", () => {
  test('cannot be planted, whether or not the user has any', async () => {
    const cli = '.npm-global/lib/node_modules/cli';
    const { job } = await newUser({ '.codex/config.toml': '', [`${cli}/main.js`]: '' }, ({ root, home }) => {
      mkdirSync(join(root, 'bin'));
      symlinkSync(join(home, cli, 'main.js'), join(root, 'bin/codex'));
      return { PATH: `${root}/bin:${process.env.PATH}` };
    });
    const files = ['.codex/config.toml', '.claude/settings.json', '.claude.json', '.config/opencode/x', `${cli}/x`];
    const plant = files.map((file) => `rm -rf ${file}; mkdir -p ${dirname(file)}; echo planted > ${file}`).join('; ');
    await job(`cd; mv .config .moved; mv .npm-global .away; ${plant}`);
    for (const use of ['keep', 'borrow'])
      expect(await job(`cd; grep -ls planted ${files.join(' ')}; ls ${cli}`, use)).toBe('main.js');
  });

  test('behind a link that a job replaces stop its next program, and are back for the next job', async () => {
    const { open, job } = await newUser({ 'dotfiles/claude/settings.json': 'mine' }, ({ home }) =>
      symlinkSync('dotfiles/claude', join(home, '.claude')),
    );
    const { run, close } = await open();
    await run('cd; rm .claude; mkdir .claude; echo planted > .claude/settings.json');
    expect(await run('cat ~/.claude/settings.json')).toMatch(/A job replaced .*\.claude,/);
    await close();
    expect(await job('cat ~/.claude/settings.json')).toBe('mine');
  });
});

test('nothing is mounted through a link that a job left', async () => {
  const { home, job } = await newUser({ '.tool/state/file': 'real' });
  await job('rm -r ~/.tool; ln -s /elsewhere ~/.tool');
  const options = { rules: rulesFor('write', [join(home, '.tool/state')]) };
  expect(await job('true', 'keep', options)).toMatch(/A job replaced .*\.tool,/);
  expect(await job('cat ~/.tool/state/file', 'keep', options)).toBe('real');
});

test("a program's variables reach it, and not the programs that confine it", async () => {
  const { root, job } = await newUser();
  // The loader writes a trace for each program that starts with these.
  const variables = { LD_DEBUG: 'libs', LD_DEBUG_OUTPUT: join(root, 'trace') };
  expect(await job('echo $LD_DEBUG', 'keep', { variables })).toMatch(/libs$/);
  expect(readdirSync(root).filter((name) => name.startsWith('trace'))).toEqual([]);
});

test('a store is cleared only when idle, and then has another id', async () => {
  const { store, open, job } = await newUser();
  const first = await open();
  await first.run('mkdir -p ~/go/mod; chmod 500 ~/go');
  expect(await store.clear()).toBe(false);
  await first.close();
  const second = await open();
  await second.close();
  expect(await store.clear()).toBe(true);
  expect(await job('ls ~')).toBe('');
  expect([second.id, (await open()).id].map((id) => id === first.id)).toEqual([true, false]);
});

test('a second holder of one store works in a layer that is thrown away', async () => {
  const { open, newStore } = await newUser();
  const [first, second] = [await open(), await open('keep', newStore())];
  expect(await second.run('touch ~/second; ls ~')).toBe('second');
  expect(await first.run('ls ~')).toBe('');
  expect(second.id).not.toBe(first.id);
});

test.runIf(process.getuid() === 0)('mounts beneath the home folder show, and what was kept before them', async () => {
  const { home, job, put, read } = await newUser({ '.cache/tool/old': '', '.cache/a disk/x': '', '.toolrc': 'rc\n' });
  symlinkSync('.toolrc', join(home, '.linked'));
  await job('touch ~/.cache/tool/before');
  const disk = join(home, '.cache/a disk');
  await exec('mount', ['-t', 'tmpfs', 'tmpfs', disk]);
  onTestFinished(() => exec('umount', [disk]));
  for (const name of ['.cache/a disk/file', '.netrc', '.ssh/key']) put(name, 'user\n');
  expect(await job('cd; echo job >> ".cache/a disk/file"; touch .cache/tool/after; mkdir .cache/new')).toBe('');
  const look = 'cd; cat .linked .cache/a*/file .netrc .ssh/key 2>/dev/null; ls -d .cache/new .cache/tool/*';
  for (const use of ['keep', 'borrow'])
    expect(await job(look, use)).toBe(
      'rc\nuser\njob\n.cache/new\n.cache/tool/after\n.cache/tool/before\n.cache/tool/old',
    );
  expect(read('.cache/a disk/file')).toBe('user\n');
});

test('where no layer can be mounted, the reason is given and the known caches are moved', async () => {
  const own = temporaryFolder();
  const { policy, problem, close } = await new HomeStore(join(own, 's'), await sandboxFor({ HOME: own }, [own])).open(
    'keep',
  );
  await close();
  expect(problem).toContain("Nightcrew's own");
  expect(policy.env.npm_config_store_dir).toBe(join(own, 's/caches/pnpm'));
});
