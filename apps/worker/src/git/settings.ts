import type { Brief } from '@nightcrew/protocol';

/** Git holds a smaller file in memory whole. */
export const STREAM_LARGE_FILES = { 'core.bigFileThreshold': '16m' };

/** For the worker's own commands, whatever the user has set for theirs. */
export const WORKER_SETTINGS = {
  ...STREAM_LARGE_FILES,
  'merge.ff': 'true',
  'merge.verifySignatures': 'false',
  'merge.autoStash': 'false',
  'submodule.recurse': 'false',
};

export const UNATTENDED_CONFIG = 'unattended.config';

/** What git needs to commit with nobody there: a name, no editor, no passphrase, and no tidying that is cut off. */
export function unattendedConfig({ name, email }: Brief['author']): string {
  const identity = `name = ${quoted(name)}\nemail = ${quoted(email)}`;
  const sections = {
    user: identity,
    author: identity,
    committer: identity,
    core: 'editor = true',
    commit: 'gpgSign = false',
    tag: 'gpgSign = false',
    gc: 'auto = 0',
    maintenance: 'auto = false',
  };
  return Object.entries(sections)
    .map(([section, settings]) => `[${section}]\n${settings}\n`)
    .join('');
}

/** A value in one of git's files of settings. */
export function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, '\\$&').replace(/\s/g, ' ')}"`;
}
