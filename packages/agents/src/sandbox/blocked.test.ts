import { expect, test } from 'vitest';
import { explainBlocks } from './blocked.ts';
import { machinePolicy } from './machine.ts';
import { rulesFor } from './policy.ts';

const home = '/home/ada';
const rules = [...machinePolicy({ home, env: {}, own: [] }).rules, ...rulesFor('write', ['/checkout'])];
const explain = (output) => explainBlocks(output, { rules, home, hosts: [], withheld: [] }).join(' ');

test.each([
  ['mkdir: cannot create directory ‘/opt/sdk’: Read-only file system', '/opt/sdk'],
  ["EROFS: read-only file system, copyfile '/checkout/a' -> '/home/ada/.tool/a'", '~/.tool/a'],
  ['failed to create directory `/opt/cargo`\n\nCaused by:\n  Read-only file system (os error 30)', '/opt/cargo'],
  ['[ERROR] Could not create local repository at /opt/m2/repository -> [Help 1]', '/opt/m2/repository'],
  ['/bin/sh: 1: cannot create /etc/hosts: Read-only file system', '/etc/hosts'],
  ["PermissionError: [Errno 1] Operation not permitted: '/Library/Caches/x'", '/Library/Caches/x'],
  ['Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is it running?', '/var/run/docker.sock'],
  ['Identity file /home/ada/.ssh/id not accessible: No such file or directory.', '~/.ssh/id'],
])('names the path and the setting in: %s', (output, path) => {
  expect(explain(output).match(/`.*?`/g)).toEqual([`\`${path}\``, '`sandboxWritable`']);
});

test.each([
  "ENOENT: no such file or directory, open '/opt/sdk/x'",
  "EPERM: operation not permitted, chmod '/checkout/a'",
  'GET https://example.com/run/x: not found',
  'Read-only file system',
])('blames the sandbox for nothing in: %s', (output) => {
  expect(explain(output)).toBe('');
});
