import { accessSync, constants, readFileSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';

const SHARED_MEMORY = '/dev/shm';
const NEEDED_BYTES = 6 * 2 ** 30;

/**
 * Where to put temporary files that no sandbox has to see, since a sandbox has a /dev of its own. It is in memory if
 * there is room and programs may run there, which a container seldom allows.
 */
export function memoryFolder() {
  try {
    accessSync(SHARED_MEMORY, constants.W_OK);
    const { bavail, bsize } = statfsSync(SHARED_MEMORY);
    const mounts = readFileSync('/proc/mounts', 'utf8').split('\n');
    const mount = mounts.findLast((line) => line.includes(` ${SHARED_MEMORY} `));
    return bavail * bsize >= NEEDED_BYTES && !mount.includes('noexec') ? SHARED_MEMORY : tmpdir();
  } catch {
    return tmpdir();
  }
}
