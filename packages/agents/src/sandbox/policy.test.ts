import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { claude } from '../drivers/claude.ts';
import { codex } from '../drivers/codex.ts';
import { gemini } from '../drivers/gemini.ts';
import { temporaryFolder } from '../testing/fixtures.ts';
import { isListed } from './gateway.ts';
import { machinePolicy } from './machine.ts';
import { extend, inOrder, ruleOver, rulesFor } from './policy.ts';
import { seatbeltNeeds, seatbeltProfile } from './seatbelt.ts';
import { survey } from './survey.ts';

const WORKTREE = '/Users/ada/crew/worker/items/1/item-1';
const policy = extend(machinePolicy({ home: '/Users/ada', env: {}, own: ['/Users/ada/crew'] }), {
  rules: [...rulesFor('read', [`${WORKTREE}/.git`]), ...rulesFor('write', [WORKTREE]), ...seatbeltNeeds({}).rules],
});

test.each([
  ['/var/run/docker.sock', 'hide'],
  ['/run/user/1000/bus', 'hide'],
  ['/run/tailscale/tailscaled.sock', 'hide'],
  ['/run/postgresql/.s.PGSQL.5432', 'hide'],
  ['/tmp/.s.PGSQL.5432', 'scratch'],
  ['/Users/ada/.ssh-notes', 'overlay'],
  [`${WORKTREE}0/file`, 'hide'],
  ['/usr/bin/git', undefined],
])('the rule for %s is %s', (path, access) => {
  expect(ruleOver(policy.rules, path)?.access).toBe(access);
});

test('a home that is also NIGHTCREW_HOME is hidden', () => {
  const { rules } = machinePolicy({ home: '/data', env: {}, own: ['/data'] });
  expect(ruleOver(rules, '/data/worker.json').access).toBe('hide');
});

test('a program in a hidden folder shows no more of it than itself or its packages', async () => {
  const own = temporaryFolder();
  mkdirSync(join(own, 'lib/node_modules/cli'), { recursive: true });
  for (const name of ['agent.mjs', 'lib/node_modules/cli/main.js']) writeFileSync(join(own, name), '');
  symlinkSync('lib/node_modules/cli/main.js', join(own, 'cli'));
  const programs = [own, join(own, 'agent.mjs'), join(own, 'cli')];
  const { places, links } = await survey({ ...policy, rules: rulesFor('hide', [own]), programs });
  expect(places.map(({ access, path }) => access + path.slice(own.length))).toEqual([
    'hide',
    'read/agent.mjs',
    'read/lib/node_modules',
  ]);
  expect(links).toEqual([{ path: join(own, 'cli'), target: join(own, 'lib/node_modules/cli/main.js') }]);
});

test('a link in the place of a lock opens nothing else', async () => {
  const folder = temporaryFolder();
  symlinkSync('/etc', join(folder, 'auth.lock'));
  const { places } = await survey({ ...policy, rules: rulesFor('prefix', [join(folder, 'auth.lock')]), programs: [] });
  expect(places.map(({ path }) => path)).toEqual([join(folder, 'auth.lock')]);
});

describe('the Seatbelt profile', () => {
  const profileOf = (rules, network = 'open') =>
    seatbeltProfile({ places: inOrder(rules).map((rule) => ({ ...rule, kind: 'folder' })) }, network);

  /** As Seatbelt decides: by the last clause that names the operation, and either the path or no filter. */
  function allows(operation, path) {
    const clauses = [...profileOf(policy.rules).matchAll(/^\((allow|deny) ([^()]+?)(?: \(subpath "(.*)"\))?\)$/gm)];
    const [, verdict] = clauses.findLast(
      ([, , operations, folder]) =>
        (operations === 'default' || operations.split(' ').includes(operation)) &&
        (!folder || `${path}/`.startsWith(`${folder}/`)),
    );
    return verdict === 'allow';
  }

  test.each([
    [`${WORKTREE}/src/a.ts`, true, true, true],
    [`${WORKTREE}/.git`, true, false, true],
    ['/Users/ada/.nvm/bin/node', true, false, false],
    ['/Users/ada/.ssh/id_ed25519', false, false, false],
    ['/Users/ada/Library/Keychains/login.keychain-db', false, false, false],
    ['/Users/ada/crew/controller.json', false, false, false],
    ['/var/run/docker.sock', false, false, false],
    ['/tmp/.s.PGSQL.5432', true, true, false],
    [`${seatbeltNeeds({}).env.TMPDIR}/tsx-501/1.pipe`, true, true, true],
  ])('for %s: read %s, write %s, connect %s', (path, ...expected) => {
    expect(['file-read*', 'file-write*', 'network-outbound'].map((operation) => allows(operation, path))).toEqual(
      expected,
    );
  });

  test.each([
    ['claude', '.claude/.oauth_refresh.lock', true],
    ['claude', '.claude/.oauth_refresh.lock.owner.tmp.d62b', true],
    ['claude', '.claude/.storage-write.lock', true],
    ['claude', '.claude/.credentials.json.tmp.c1e2', true],
    ['claude', '.claude.lock', true],
    ['claude', '.claude/settings.json', false],
    ['claude', '.claude.json', false],
    ['claude', '.claude-lock', false],
    ['codex', '.codex/auth.lock', true],
    ['codex', '.codex/auth.json.lock', true],
    ['codex', '.codex/.auth-R73gzy', true],
    ['codex', '.codex/config.toml', false],
    ['gemini', '.gemini/projects.json.lock', true],
    ['gemini', '.gemini/projects.json.0b1c.tmp', true],
    ['gemini', '.gemini/.env', false],
  ])('lets %s make ~/%s: %s', (name, path, allowed) => {
    const home = '/Users/ada (work)';
    const { rules } = { claude, codex, gemini }[name].needs({ home, env: {} }, '/');
    const patterns = [...profileOf(rules).matchAll(/^\(allow file-read\* file-write\* \(regex (".*")\)\)$/gm)];
    expect(patterns.some(([, text]) => new RegExp(JSON.parse(text)).test(`${home}/${path}`))).toBe(allowed);
  });

  test('reaches all hosts, loopback or none', () => {
    const reach = (network) => /\(remote ip "(.*?)"\)/.exec(profileOf([], network))?.[1];
    expect(['open', { port: 1, socket: '/s' }, 'none'].map(reach)).toEqual(['*:*', 'localhost:*', undefined]);
  });

  test('keeps a path from becoming a rule', () => {
    expect(profileOf(rulesFor('hide', ['/a\\")) (allow default']))).toContain(
      String.raw`(subpath "/a\\\")) (allow default"))`,
    );
  });
});

test.each([
  ['example.com', 443, true],
  ['EXAMPLE.com.', 80, true],
  ['example.com', 22, false],
  ['www.example.com', 443, false],
  ['a.b.example.org', 443, true],
  ['example.org', 443, false],
  ['notexample.org', 443, false],
  ['nas', 8080, true],
  ['nas', 443, false],
])('%s:%d is listed: %s', (host, port, listed) => {
  expect(isListed(['example.com', '*.example.org', 'nas:8080'], host, port)).toBe(listed);
});
