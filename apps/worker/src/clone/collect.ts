import { existsSync, lstatSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { GitError, gitEnvironment, readGuarded } from '@nightcrew/host';
import { commitSchema, LIMITS } from '@nightcrew/protocol';
import { execa } from 'execa';
import { z } from 'zod';
import { type Checkout, joinNul, splitNul } from '../git/checkout.ts';
import { STREAM_LARGE_FILES } from '../git/settings.ts';
import { remove } from './files.ts';
import { inspect, type Shell } from './inspect.ts';
import { REBASES } from './refresh.ts';

const PACK_MS = 30 * 60_000;
/** How git exits when it cannot use a repository. */
const FATAL = 128;

/** Prints HEAD, the ref that it is on, the tip of the branch in `$1`, MERGE_HEAD, and then the index. */
const DESCRIBE = `
both=$(git rev-parse 'HEAD^{commit}' --symbolic-full-name HEAD) || exit
set -f; set -- "$1" $both; printf '%s\\n' "$2" "$3"
if [ "$3" = "$1" ]; then echo "$2"; else git rev-parse --quiet --verify "$1^{commit}" || echo; fi
[ -e "$GIT_DIR/MERGE_HEAD" ] && git rev-parse --quiet --verify 'MERGE_HEAD^{commit}' || echo
exec git ls-files --stage -t -z`;

const optionalCommit = commitSchema.or(z.literal(''));
const stateSchema = z.tuple([commitSchema, z.string(), optionalCommit, optionalCommit], z.string());

/** The clone is past reading. The files in the checkout are not affected. */
export class Unreadable extends Error {}

/**
 * Copies the commits and the index of the clone in `dir` into the worker's repository. What comes out of the clone is
 * only ids, paths and a pack. A checkout with no branch is thrown away, so nothing is wanted of it.
 */
export async function collect(checkout: Checkout, dir: string): Promise<void> {
  const { gitDir, branchRef } = checkout;
  if (!branchRef) return;
  const shell = await inspect(checkout, dir);
  const [theirs, ours] = await Promise.all([describeClone(shell, branchRef), describeOwn(checkout, branchRef)]);
  const edits = indexEdits(ours.index, theirs.index);
  const tips = [theirs.head, theirs.tip, theirs.merging].filter(Boolean);
  const known = [ours.head, ours.tip, ours.merging].filter(Boolean);
  if (edits.length > 0 || tips.some((tip) => !known.includes(tip))) await copyObjects(checkout, shell, tips, known);

  if (theirs.tip && theirs.tip !== ours.tip) await checkout.git(['update-ref', branchRef, theirs.tip]);
  if (theirs.ref !== branchRef) await checkout.git(['update-ref', '--no-deref', 'HEAD', theirs.head]);
  else if (ours.ref !== branchRef) await checkout.git(['symbolic-ref', 'HEAD', branchRef]);
  if (edits.length > 0) await checkout.git(['update-index', '-z', '--index-info'], joinNul(edits));
  await copySparseness(checkout, ours, theirs);
  await copyExcludes(checkout, dir);
  // The time of this file tells which conflicts have been worked on, so it is written only when it changes.
  if (!theirs.merging) await remove(join(gitDir, 'MERGE_HEAD'));
  else if (theirs.merging !== ours.merging) await writeFile(join(gitDir, 'MERGE_HEAD'), `${theirs.merging}\n`);
  for (const name of REBASES) {
    if (existsSync(join(dir, name))) await mkdir(join(gitDir, name), { recursive: true });
    else await remove(join(gitDir, name));
  }
}

interface State {
  head: string;
  /** These three are empty, or `HEAD`, where there is none. */
  ref: string;
  tip: string;
  merging: string;
  /** As `git ls-files --stage` lists it. */
  index: string[];
  /** The files that git has been told not to look for. */
  skipped: string[];
}

async function describeClone(shell: Shell, branchRef: string): Promise<State> {
  const run = await shell(DESCRIBE, [branchRef]);
  if (run.exitCode === FATAL) throw new Unreadable(String(run.stderr).trim());
  if (run.failed) throw new GitError(`The job's repository could not be read: ${run.stderr || run.signal}`);
  return parseState(String(run.stdout));
}

async function describeOwn({ path, gitDir }: Checkout, branchRef: string): Promise<State> {
  const env = gitEnvironment({ env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } });
  const options = { cwd: path, env, extendEnv: false, stdin: 'ignore' } as const;
  return parseState((await execa('/bin/sh', ['-c', DESCRIBE, 'sh', branchRef], options)).stdout);
}

function parseState(output: string): State {
  const [head, ref, tip, merging, ...rest] = stateSchema.parse(`${output}\n`.split('\n'));
  const tagged = splitNul(rest.join('\n').slice(0, -1));
  const skipped = tagged.filter((entry) => entry.startsWith('S')).map(pathOf);
  return { head, ref, tip, merging, index: tagged.map((entry) => entry.slice(2)), skipped };
}

function pathOf(entry: string): string {
  return entry.slice(entry.indexOf('\t') + 1);
}

/** The input of `git update-index --index-info`, which refuses a path that leaves the checkout. */
function indexEdits(from: string[], to: string[]): string[] {
  const [before, after] = [new Set(from), new Set(to)];
  const differing = [...from.filter((entry) => !after.has(entry)), ...to.filter((entry) => !before.has(entry))];
  const paths = new Set(differing.map(pathOf));
  const removals = from.filter((entry) => paths.has(pathOf(entry))).map((entry) => entry.replace(/^\d+/, '0'));
  return [...removals, ...to.filter((entry) => paths.has(pathOf(entry)))];
}

/** A file that a sparse checkout leaves out has not been deleted. One that is there counts, whatever git was told. */
async function copySparseness({ git, path }: Checkout, ours: State, theirs: State): Promise<void> {
  const absent = new Set(theirs.skipped.filter((file) => !lstatSync(join(path, file), { throwIfNoEntry: false })));
  const skipped = new Set(ours.skipped);
  const back = skipped.size ? theirs.index.map(pathOf).filter((file) => skipped.has(file) && !absent.has(file)) : [];
  if (back.length > 0) await git(['update-index', '--no-skip-worktree', '-z', '--stdin'], joinNul(back));
  if (absent.size > 0) await git(['update-index', '--skip-worktree', '-z', '--stdin'], joinNul([...absent]));
}

async function copyExcludes({ excludesFile }: Checkout, dir: string): Promise<void> {
  const patterns = await readGuarded(dirname(dir), join(dir, 'info/exclude'), LIMITS.fileBytes);
  if (patterns && /^[^#\s]/m.test(String(patterns))) await writeFile(excludesFile, patterns);
  else await remove(excludesFile);
}

async function copyObjects(checkout: Checkout, shell: Shell, tips: string[], known: string[]): Promise<void> {
  const input = `${[...tips, '--not', ...known].join('\n')}\n`;
  const script = 'exec git pack-objects --quiet --stdout --local --revs --indexed-objects';
  const packing = shell(script, [], { input, timeout: PACK_MS, buffer: { stdout: false } });
  const env = gitEnvironment({ config: STREAM_LARGE_FILES, env: { GIT_DIR: checkout.cache.gitDir } });
  const unpacked = await packing.pipe('git', ['unpack-objects', '-q'], { env, extendEnv: false, reject: false });
  const packed = await packing;
  if (packed.exitCode === FATAL) throw new Unreadable(String(packed.stderr).trim());
  if (unpacked.failed) throw new GitError(`git unpack-objects failed: ${unpacked.stderr}`);
  const whole = await checkout.tryGit(['rev-list', '--quiet', '--objects', '--stdin'], {
    input: `${[...tips, ...known.map((id) => `^${id}`)].join('\n')}\n`,
  });
  if (!whole.ok) throw new Unreadable(whole.stderr.trim());
}
