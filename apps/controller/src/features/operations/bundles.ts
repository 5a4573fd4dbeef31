import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { git, gitEnvironment } from '@nightcrew/host';
import { execa } from 'execa';
import { MIRROR_CONFIG } from '../../git/mirror.ts';
import { pinOf } from '../../runs/refs.ts';
import type { Db } from '../../store/schema.ts';
import type { Progress } from './archive.ts';

// Each mirror travels as a git bundle with its whole history, since GitHub may have dropped the commit that a pin is on.

export const MIRRORS = 'mirrors';

interface Pin {
  repoId: number | null;
  ref: string;
  commit: string;
}

/** A running job moves its checkpoint's pin, so the mirror's refs may no longer reach the one that a snapshot names. */
export async function checkpointPins(snapshot: Db): Promise<Pin[]> {
  const items = snapshot.selectFrom('items').select(['id', 'repo_id', 'checkpoint', 'current_from_lease']);
  return (await items.execute()).flatMap(({ id, repo_id: repoId, checkpoint: commit, current_from_lease }) =>
    commit ? [{ repoId, ref: pinOf({ id: current_from_lease, item_id: id }, 'checkpoint'), commit }] : [],
  );
}

export async function bundleMirrors(dir: string, folder: string, pins: Pin[]): Promise<void> {
  await mkdir(join(folder, MIRRORS));
  for (const name of await namesIn(dir)) {
    const mirror = join(dir, MIRRORS, name);
    if (!existsSync(join(mirror, 'HEAD'))) continue;
    const own = pins.filter(({ repoId }) => name === `${repoId}.git`);
    const refs = await refsOf(mirror, own);
    if (refs.length > 0) await writeBundle(mirror, refs, join(folder, MIRRORS, `${name}.bundle`));
  }
}

/** Lines of `OBJECT REF`. A pin whose commit the mirror has already lost is no reason to save nothing. */
async function refsOf(mirror: string, pins: Pin[]): Promise<string[]> {
  const listed = await git(mirror, ['for-each-ref', '--format=%(objectname) %(refname)']);
  const input = pins.map(({ commit, ref }) => `${commit} ${ref}\n`).join('');
  const pinned = await git(mirror, ['cat-file', '--batch-check=%(objectname) %(rest)'], { input });
  const lines = `${listed}\n${pinned}`.split('\n').filter((line) => line.includes(' refs/'));
  return [...new Map(lines.map((line) => [line.split(' ')[1], line])).values()];
}

/** `git bundle create` takes only refs that exist, so this writes what it would: a list of refs, then a pack. */
async function writeBundle(mirror: string, refs: string[], file: string): Promise<void> {
  await writeFile(file, `# v2 git bundle\n${refs.join('\n')}\n\n`);
  await execa('git', ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--stdout'], {
    cwd: mirror,
    env: gitEnvironment({ config: MIRROR_CONFIG }),
    extendEnv: false,
    input: refs.map((line) => `${line.split(' ')[0]}\n`).join(''),
    stdout: { file, append: true },
    buffer: { stdout: false },
  });
}

/** Turns each bundle in `folder` into a mirror in its place. Git checks that every ref has its whole history. */
export async function unbundleMirrors(folder: string, progress: Progress): Promise<void> {
  const names = await namesIn(folder);
  for (const [at, name] of names.entries()) {
    progress('Rebuilding the mirrors', `${at + 1} of ${names.length}`);
    const bundle = join(folder, MIRRORS, name);
    const mirror = bundle.replace(/\.bundle$/, '');
    await git(folder, ['init', '--quiet', '--bare', '--template=', mirror]);
    await git(mirror, ['fetch', '--quiet', '--no-auto-gc', bundle, '+refs/*:refs/*'], { config: MIRROR_CONFIG });
    await rm(bundle);
  }
}

async function namesIn(dir: string): Promise<string[]> {
  return existsSync(join(dir, MIRRORS)) ? readdir(join(dir, MIRRORS)) : [];
}
