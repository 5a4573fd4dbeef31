import { join } from 'node:path';
import type { Environment } from '../variables.ts';
import type { Policy } from './policy.ts';
import type { Layout, Place } from './survey.ts';

// Written from Seatbelt's known behaviour, and never run. Of the rules that match, the last decides.

/** For users' names, logging, DNS, certificates, the keychain's files, preferences and file watching. None starts a program. */
const SERVICES = [
  ...['system.opendirectoryd.libinfo', 'system.opendirectoryd.membership', 'system.notification_center', 'logd'],
  ...['system.logger', 'bsd.dirhelper', 'SystemConfiguration.configd', 'SystemConfiguration.DNSConfiguration'],
  ...['networkd', 'trustd', 'trustd.agent', 'ocspd', 'SecurityServer', 'FSEvents', 'PowerManagement.control'],
  ...['cfprefsd.daemon', 'cfprefsd.agent'],
];

const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm system-socket file-read*)',
  '(allow signal process-info* (target same-sandbox))',
  // This is how one process reads another's environment.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  `(allow mach-lookup ${SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(' ')})`,
  '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|tty|fd/[0-9]+)$"))',
  // Only a terminal that it opened itself: the others are the user's.
  '(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
  '(allow user-preference-read)',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  // Java asks for the kind of processor with what counts as a write.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  // A query of the keychain takes this lock, and finds nothing without it.
  '(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/C/mds/mds[.]lock$"))',
  '(allow network-bind network-inbound (local ip "localhost:*"))',
];

const NETWORK = {
  open: [
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  ],
  // It has no loopback of its own, and a job's tests need one.
  limited: ['(allow network-outbound (remote ip "localhost:*"))'],
};

/** Tools talk through sockets under TMPDIR. The user's own has their programs' sockets, so jobs get a folder in it. */
export function seatbeltNeeds(env: Environment): Partial<Policy> {
  const folder = join(env.TMPDIR || '/tmp', 'nightcrew');
  return { rules: [{ path: folder, access: 'write', create: true }], env: { TMPDIR: folder } };
}

/** The profile for `sandbox-exec -p`. */
export function seatbeltProfile({ places }: Layout, network: Policy['network']): string {
  const reach = network === 'none' ? [] : NETWORK[network === 'open' ? 'open' : 'limited'];
  // Paths are resolved through hidden folders.
  return [...BASE, ...reach, ...places.flatMap(clauses), '(allow file-read-metadata)', ''].join('\n');
}

function clauses({ path, access, kind }: Place): string[] {
  const all = `(subpath ${quote(path)})`;
  const noSockets = `(deny network-bind network-outbound ${all})`;
  // A folder that could be renamed would take what it holds out from under the rules, or give way to a link.
  const pinned = kind === 'folder' ? [`(deny file-write-unlink (literal ${quote(path)}))`] : [];
  switch (access) {
    case 'read':
    case 'overlay':
      return [`(allow file-read* ${all})`, `(deny file-write* ${all})`];
    case 'write':
      return [`(allow file-read* file-write* network-bind network-outbound ${all})`, ...pinned];
    case 'scratch':
      return [`(allow file-read* file-write* ${all})`, noSockets, ...pinned];
    case 'prefix':
      return [`(allow file-read* file-write* (regex ${quote(`^${path.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}`)}))`];
    case 'hide':
      return [`(deny file-read* file-write* ${all})`];
  }
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}
