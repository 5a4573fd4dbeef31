import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Ways to break a copy of the build on purpose, each as replacements in the bundle. */
export const SABOTAGE = {
  /** A lease speaks for its job, whoever holds that now. */
  fence: [
    [
      /\.where\("jobs\.worker_id", "=", worker\w*\.id\)\.where\("jobs\.lease_id", "=", (lease\w*)\)/g,
      '.where("jobs.id", "=", (eb) => eb.selectFrom("leases").select("job_id").where("leases.id", "=", $1))',
    ],
    [/(\.where\("id", "=", job\w*\.id\))\.where\("lease_id", "=", lease\w*\.id\)/, '$1'],
  ],
  /** A write is repeated without looking for an earlier try. */
  outbox: [[/isRepeat: tries > 0/g, 'isRepeat: false']],
};

/** Copies the build into `dir`, so that building again cannot change a run. Returns the copy's command. */
export function copyBuild(dir, replacements = []) {
  for (const name of ['bin', 'dist', 'package.json']) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  const bundle = readdirSync(join(dir, 'dist'))
    .filter((name) => name.endsWith('.js'))
    .map((name) => join(dir, 'dist', name));
  for (const [pattern, replacement] of replacements) {
    const files = bundle.filter((file) => readFileSync(file, 'utf8').search(pattern) >= 0);
    if (files.length === 0) throw new Error(`The build no longer has ${pattern}. Bring the sabotage up to date.`);
    for (const file of files) writeFileSync(file, readFileSync(file, 'utf8').replace(pattern, replacement));
  }
  return join(dir, 'bin/nightcrew.js');
}
