import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { baseEnvironment } from '../environment.ts';
import type { Environment } from '../variables.ts';
import { rulesFor } from './policy.ts';
import type { Sandbox } from './sandbox.ts';

const TIMEOUT_MS = 30_000;

/** Runs in the sandbox, and prints each thing that a job must be able to do and that it cannot. */
const SCRIPT = `
const [fs, net, { once }] = ['fs', 'net', 'events'].map(require);
const temporary = require('os').tmpdir() + '/trial-' + process.pid;
async function serve(...address) {
  const server = net.createServer().listen(...address);
  await once(server, 'listening');
  const at = server.address();
  await once(net.connect(typeof at === 'string' ? at : { port: at.port, host: at.address }), 'connect');
  server.close();
}
const steps = {
  'write a file': () => [process.cwd() + '/file', temporary].forEach((file) => (fs.writeFileSync(file, ''), fs.rmSync(file))),
  'be kept from writing elsewhere': () => require('assert').throws(() => fs.writeFileSync('../file', '')),
  'bind a socket': () => serve(temporary),
  'bind a port': () => serve(0, '127.0.0.1'),
  'open a terminal': () => {
    fs.openSync('/dev/ptmx', 'r+');
    // On macOS the terminal's other end has a rule of its own.
    if (process.platform === 'darwin') require('child_process').execFileSync('/usr/bin/script', ['-q', '/dev/null', '/usr/bin/true'], { stdio: 'ignore' });
  },
};
(async () => {
  for (const [name, step] of Object.entries(steps)) {
    try { await step(); } catch (error) { console.log(name + ' (' + (error.code ?? error.message) + ')'); }
  }
  process.exit();
})();`;

/** What a program cannot do in the sandbox, though a job must. Throws if none starts there. */
export async function runTrial(machine: Sandbox, env: Environment): Promise<string[]> {
  const folder = await mkdtemp(join(tmpdir(), 'nightcrew-trial-'));
  try {
    const cwd = join(folder, 'checkout');
    await mkdir(cwd);
    const rules = [...rulesFor('read', [folder]), ...rulesFor('write', [cwd])];
    // Bubblewrap gives it a network of its own, as a list of hosts would. Seatbelt has only the machine's.
    const network = machine.tool === 'bubblewrap' ? 'none' : 'open';
    const entrance = await machine.with({ rules, network, programs: [process.execPath] }).entrance(cwd);
    const [file, ...args] = [...entrance.command, process.execPath, '-e', SCRIPT];
    const { failed, stdout, stderr, exitCode } = await execa(file, args, {
      cwd,
      env: { ...baseEnvironment(env, []), NODE_EXTRA_CA_CERTS: undefined, ...entrance.env },
      extendEnv: false,
      stdin: 'ignore',
      timeout: TIMEOUT_MS,
      reject: false,
    });
    if (failed) throw new Error(stderr.trim() || `status ${exitCode}`);
    return stdout.split('\n').filter(Boolean);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
