import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { GitError, gitEnvironment } from '@nightcrew/host';
import { clip } from '@nightcrew/protocol';
import { MIRROR_CONFIG, type Mirror } from './mirror.ts';

// Ways to read git output of any length in constant memory.

export type Folder = Pick<Mirror, 'dir'>;

/** Text is handled in pieces, which overlap by more than the longest private key. */
export const PIECE = 1_000_000;
export const OVERLAP = 16_000;
/** Enough of a line's start to tell what kind of line it is. */
const OPENING = 8;
const ERROR_CHARS = 4000;

export async function* chunksOf(
  { dir }: Folder,
  args: string[],
  encoding: BufferEncoding = 'utf8',
): AsyncGenerator<string> {
  const env = gitEnvironment({ config: MIRROR_CONFIG });
  const git = spawn('git', args, { cwd: dir, env, stdio: ['ignore', 'pipe', 'pipe'] });
  let stderr = '';
  git.stderr.on('data', (chunk) => {
    stderr = `${stderr}${chunk}`.slice(-ERROR_CHARS);
  });
  const ended = once(git, 'close').catch((error: Error) => [error.message]);
  yield* git.stdout.setEncoding(encoding);
  const [status] = await ended;
  if (status !== 0) throw new GitError(`git ${args[0]} failed: ${stderr.trim() || status}`);
}

/** A very long line comes as several that overlap, each opening as the first did. */
export async function* linesOf(folder: Folder, args: string[]): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunksOf(folder, args)) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
    if (rest.length < PIECE) continue;
    yield rest;
    rest = `${rest.slice(0, OPENING)} ${rest.slice(-OVERLAP)}`;
  }
  if (rest) yield rest;
}

/** To its last line ending. It is for output that is known to be small. */
export async function wholeOutput(folder: Folder, args: string[], encoding?: BufferEncoding): Promise<string> {
  let output = '';
  for await (const chunk of chunksOf(folder, args, encoding)) output += chunk;
  return output;
}

/** The start of the output, with a note of how much was cut. */
export async function clippedOutput(folder: Folder, args: string[], maxChars: number): Promise<string> {
  let start = '';
  let length = 0;
  for await (const chunk of chunksOf(folder, args)) {
    if (length <= maxChars) start += chunk;
    length += chunk.length;
  }
  return clip(start, maxChars, length).replace(/\n$/, '');
}
