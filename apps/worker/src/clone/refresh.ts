import { existsSync } from 'node:fs';
import { appendFile, cp, mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { git, readFileIfPresent, readGuarded } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import type { Checkout } from '../git/checkout.ts';
import { quoted, UNATTENDED_CONFIG } from '../git/settings.ts';
import { remove } from './files.ts';

export const REBASES = ['rebase-merge', 'rebase-apply'];

/** The worker's files that say where the work stands, and who commits. */
const COPIED = /^(?:HEAD|index|sharedindex\.\w+|MERGE_(?:HEAD|MSG|MODE)|unattended\.config)$/;
/** The clone's files that would contradict those. */
const OUTDATED = /^(?:(?:CHERRY_PICK|REVERT)_HEAD|SQUASH_MSG|AUTO_MERGE|sequencer|commondir|shallow)$/;
const INCLUDE = `[include]\n\tpath = ${UNATTENDED_CONFIG}\n`;
const REMOTE_REFS = 'refs/remotes/origin/';

/** What a clone seems to have been made from. */
export interface Origin {
  url: string | undefined;
  baseBranch: string;
}

/** Makes the clone in `dir` stand where the worker's repository does. Its hooks, settings, stashes and branches stay. */
export async function refresh(checkout: Checkout, dir: string, origin: Origin): Promise<void> {
  const { cache, gitDir } = checkout;
  if (!existsSync(dir)) await create(checkout, dir);
  const ended = REBASES.filter((name) => !existsSync(join(gitDir, name)));
  const stale = (await readdir(dir)).filter((name) => COPIED.test(name) || OUTDATED.test(name));
  await Promise.all([...stale, ...ended, 'objects/info'].map((name) => remove(join(dir, name))));
  await mkdir(join(dir, 'objects/info'), { recursive: true });
  await writeFile(join(dir, 'objects/info/alternates'), `${join(cache.gitDir, 'objects')}\n`);
  for (const name of (await readdir(gitDir)).filter((entry) => COPIED.test(entry)))
    await cp(join(gitDir, name), join(dir, name), { preserveTimestamps: true });
  await Promise.all([writeRefs(checkout, dir, origin), configure(dir, origin)]);
}

/** Git makes it, so that it has what the user's own clones have: their templates, and what suits this file system. */
async function create({ cache, gitDir }: Checkout, dir: string): Promise<void> {
  const draft = `${dir}.new`;
  await remove(draft);
  await git(gitDir, ['init', '--quiet', `--object-format=${await cache.objectFormat()}`, draft]);
  await rename(join(draft, '.git'), dir);
  await remove(draft);
}

async function configure(dir: string, { url }: Origin): Promise<void> {
  const file = join(dir, 'config');
  if (String(await readGuarded(dir, file, LIMITS.fileBytes)).includes(INCLUDE)) return;
  // In a folder that an earlier release left, this file turns the hooks off.
  await remove(join(dir, 'config.worktree'));
  await mkdir(join(dir, 'hooks')).catch(() => {});
  const remote = [
    '[remote "origin"]',
    `\turl = ${quoted(url ?? '')}`,
    // Outside a sandbox git could find the user's credential, and a push would pass by every gate.
    '\tpushurl = "Nightcrew publishes your commits, so do not push"',
    `\tfetch = +refs/heads/*:${REMOTE_REFS}*`,
  ];
  await appendFile(file, `${url ? `${remote.join('\n')}\n` : ''}${INCLUDE}`);
}

async function writeRefs({ cache, branchRef }: Checkout, dir: string, { baseBranch }: Origin): Promise<void> {
  const owned = [REMOTE_REFS, ...(branchRef ? [branchRef] : [])];
  const [theirs, ours] = await Promise.all([
    readFileIfPresent(join(dir, 'packed-refs')),
    cache.run(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags', ...owned]),
  ]);
  const parse = (text: string): [string, string][] =>
    [...text.matchAll(/^(\w+) (refs\/.+)$/gm)].map(([, id = '', name = '']) => [name, id]);
  const packed = parse(String(theirs)).filter(([name]) => !name.startsWith(REMOTE_REFS));
  const refs = new Map([...packed, ...parse(ours)]);
  const [base, baseTip] = [`refs/heads/${baseBranch}`, refs.get(REMOTE_REFS + baseBranch)];
  const clashes = `${branchRef}/`.startsWith(`${base}/`) || base.startsWith(`${branchRef}/`);
  if (baseTip && !clashes) refs.set(base, baseTip);
  await writeFile(join(dir, 'packed-refs'), [...refs].map(([name, id]) => `${id} ${name}\n`).join(''));
  // A loose ref outranks a packed one.
  await Promise.all(owned.map((name) => remove(join(dir, name))));
  await mkdir(join(dir, REMOTE_REFS), { recursive: true });
  await writeFile(join(dir, REMOTE_REFS, 'HEAD'), `ref: ${REMOTE_REFS}${baseBranch}\n`);
}
