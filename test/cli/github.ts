import { join } from 'node:path';
import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { onTestFinished } from 'vitest';
import { copyBlankDatabase } from '../support/embedded-template.ts';
import { newMachine } from '../support/machine.ts';

/** Logs a line, waits for as long as a file named `hold` is in its HOME, and replies. */
const AGENT = `
const fs = require('node:fs');
console.log('\\x1b[2Jreading the code');
setInterval(() => {
  if (fs.existsSync(process.env.HOME + '/hold')) return;
  console.log('done reading');
  fs.writeFileSync(process.env.NIGHTCREW_RESULT_FILE, JSON.stringify({ outcome: 'reply', body: 'It is fine.' }));
  process.exit();
}, 50);`;

export const CONFIG = {
  server: { port: 0 },
  github: { pollSeconds: 0.3, writeIntervalMs: 0 },
  worker: { sandbox: 'off', agents: { scripted: { command: ['node', '-e', AGENT] } } },
};

/** A configured machine whose GitHub is a simulator of its own, with the repository acme/shop. */
export async function machineWithGitHub() {
  const simulator = await startCheckedSimulator();
  onTestFinished(() => simulator.close());
  const owner = actAs(simulator.url, 'acme', 'admin');
  await owner.createRepo('shop');
  const machine = newMachine({ GITHUB_API_URL: simulator.url, GITHUB_TOKEN: owner.token });
  machine.configure(CONFIG);
  await copyBlankDatabase(join(machine.home, 'controller', 'db'));
  return { ...machine, owner, simulator };
}
