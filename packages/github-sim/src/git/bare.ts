import { readdirSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { type GitOptions, git, gitEnvironment, tryGit } from '@nightcrew/host';
import { execa } from 'execa';
import type { Repo } from '../model/state.ts';

/** A repository or a scratch checkout of one. */
type Folder = Pick<Repo, 'dir'>;

/** Options that keep the machine's own git settings, such as signing or a proxy, out of the simulation. */
export function isolated({ config, env, input }: GitOptions = {}): GitOptions {
  return {
    input,
    config: {
      'user.name': 'GitHub',
      'user.email': 'noreply@github.com',
      'gc.auto': '0',
      'maintenance.auto': 'false',
      'http.proxy': '',
      'uploadpack.allowAnySHA1InWant': 'true',
      ...config,
    },
    env: { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', ...env },
  };
}

export function bareGit({ dir }: Folder, args: string[], options?: GitOptions): Promise<string> {
  return git(dir, args, isolated(options));
}

/** For commands whose failure is an answer: the output, or undefined. */
export async function askGit({ dir }: Folder, args: string[], options?: GitOptions): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(dir, args, isolated(options));
  return ok ? stdout : undefined;
}

/** For commands that read or write bytes, not text. */
export async function pipeGit({ dir }: Folder, args: string[], input: Buffer, options?: GitOptions): Promise<Buffer> {
  const { stdout } = await execa('git', args, {
    cwd: dir,
    env: gitEnvironment(isolated(options)),
    extendEnv: false,
    input,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: Infinity,
  });
  return Buffer.from(stdout.buffer, stdout.byteOffset, stdout.byteLength);
}

export async function initBare(repo: Repo): Promise<void> {
  await mkdir(repo.dir);
  await bareGit(repo, ['init', '--bare', '--template=', `--initial-branch=${repo.defaultBranch}`]);
}

export async function setDefaultBranch(repo: Repo, branch: string): Promise<void> {
  await bareGit(repo, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  repo.defaultBranch = branch;
}

/** Each branch is a file, since nothing here packs refs. */
export function readBranches(repo: Repo): Map<string, string> {
  const heads = join(repo.dir, 'refs/heads');
  const files = readdirSync(heads, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return new Map(files.sort().map((file) => [relative(heads, file), readFileSync(file, 'utf8').trim()]));
}

/** The commit that a SHA, branch or tag names. */
export async function resolveCommit(repo: Repo, name: string): Promise<string | undefined> {
  // Checks are polled by the SHA of a branch's tip, which needs no process to look up.
  if ([...repo.branches.values()].includes(name)) return name;
  return repo.branches.get(name) ?? askGit(repo, ['rev-parse', '--verify', '--end-of-options', `${name}^{commit}`]);
}

export async function isAncestor(repo: Repo, ancestor: string, descendant: string): Promise<boolean> {
  return (await askGit(repo, ['merge-base', '--is-ancestor', ancestor, descendant])) !== undefined;
}

export async function copyCommit(from: Repo, to: Repo, sha: string): Promise<void> {
  if (from !== to) await bareGit(to, ['fetch', '--no-tags', from.dir, sha]);
}
