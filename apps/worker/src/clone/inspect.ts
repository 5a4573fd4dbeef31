import { rulesFor } from '@nightcrew/agents';
import { type GitOptions, gitEnvironment } from '@nightcrew/host';
import { execa, type Options, type ResultPromise } from 'execa';
import type { Checkout } from '../git/checkout.ts';
import { STREAM_LARGE_FILES } from '../git/settings.ts';

const READ_MS = 2 * 60_000;

export type Shell = (script: string, args?: string[], options?: Options & Pick<GitOptions, 'config'>) => ResultPromise;

/**
 * A shell whose git reads a repository that a job could write. It has no hooks and no way to fetch, and runs in the
 * sandbox if there is one, where it can write nothing.
 */
export async function inspect(checkout: Checkout, gitDir: string, workTree: string = checkout.path): Promise<Shell> {
  const { cache, path } = checkout;
  const sandbox = cache.sandbox?.with({ rules: rulesFor('read', [cache.gitDir, path]), network: 'none' });
  const through = (await sandbox?.entrance(workTree))?.command ?? [];
  const variables = { GIT_DIR: gitDir, GIT_WORK_TREE: workTree, GIT_ALLOW_PROTOCOL: 'none', GIT_OPTIONAL_LOCKS: '0' };
  return (script, args = [], { config, ...options } = {}) => {
    const env = gitEnvironment({ config: { ...STREAM_LARGE_FILES, ...config }, env: variables });
    const [file = '', ...rest] = [...through, '/bin/sh', '-c', script, 'sh', ...args];
    return execa(file, rest, {
      input: '',
      timeout: READ_MS,
      ...options,
      cwd: workTree,
      env,
      extendEnv: false,
      reject: false,
    });
  };
}
