import { isUtf8 } from 'node:buffer';
import { lstat, readdir, readFile, rm } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { readGuarded, writePrivateFile } from '@nightcrew/host';
import {
  type Evidence,
  FileAllowance,
  formatOf,
  freeName,
  LIMITS,
  PAST_FILE_LIMITS,
  type Redactor,
} from '@nightcrew/protocol';
import type { LocalFile } from '../git/local-files.ts';

/** Past this many, files are not even named. */
const MOST_NAMES = 2 * LIMITS.jobFiles;
const MOST_FOLDERS = 200;
/** A shorter file could be part of another by chance. */
const TELLING_BYTES = 16;

export interface Secrets {
  localFiles: LocalFile[];
  redact: Redactor;
}

export function evidenceIn(scratchDir: string): string {
  return join(scratchDir, 'evidence');
}

/** Copies what may leave the worker to `keptDir`, out of the agent's reach. The list also names what may not, with why. */
export async function collectEvidence(scratchDir: string, keptDir: string, secrets: Secrets): Promise<Evidence[]> {
  await rm(keptDir, { recursive: true, force: true });
  const folder = evidenceIn(scratchDir);
  const { paths, isWhole } = await listFiles(folder);
  const allowance = new FileAllowance();
  const evidence: Evidence[] = [];
  for (const path of paths) {
    const name = freeName(secrets.redact(relative(folder, path)), evidence);
    const read = await readGuarded(scratchDir, path, allowance.bytes + 1).catch(() => null);
    const checked = !read
      ? 'It is a link, or not a file that can be read.'
      : read.length > allowance.bytes
        ? PAST_FILE_LIMITS
        : await vet(path, read, secrets);
    if (typeof checked !== 'string' && allowance.take(checked.length)) {
      await writePrivateFile(join(keptDir, name), checked);
      evidence.push({ name });
    } else evidence.push({ name, problem: typeof checked === 'string' ? checked : PAST_FILE_LIMITS });
  }
  return isWhole ? evidence : [...evidence, { name: freeName('more-files', evidence), problem: PAST_FILE_LIMITS }];
}

/** The top folder's first, so that a report of a hundred files cannot crowd out the screenshots. It follows no link. */
async function listFiles(top: string): Promise<{ paths: string[]; isWhole: boolean }> {
  const found = await lstat(top).catch(() => null);
  const folders = found?.isDirectory() ? [top] : [];
  const paths: string[] = [];
  for (const [index, folder] of folders.entries()) {
    if (index === MOST_FOLDERS) return { paths, isWhole: false };
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))) {
      if (!entry.isDirectory() && paths.length === MOST_NAMES) return { paths, isWhole: false };
      (entry.isDirectory() ? folders : paths).push(join(folder, entry.name));
    }
  }
  return { paths, isWhole: true };
}

/** The bytes to send, or else why none are. Text is redacted like a log, which would ruin any other format. */
async function vet(path: string, bytes: Buffer, { localFiles, redact }: Secrets): Promise<Buffer | string> {
  for (const local of localFiles) {
    const secret = await readFile(local.source);
    const isCopy = secret.length >= TELLING_BYTES ? bytes.includes(secret) : secret.length > 0 && bytes.equals(secret);
    if (isCopy || basename(path) === basename(local.path))
      return "It has the name or the contents of one of the worker's local files.";
  }
  const { type } = formatOf(bytes);
  const isText = type === 'text/plain' || type === 'image/svg+xml';
  if (isText && isUtf8(bytes)) return Buffer.from(redact(bytes.toString()));
  if (localFiles.length > 0 && (isText || type === 'application/octet-stream'))
    return 'Only pictures, recordings, PDFs and UTF-8 text leave a worker that has local files for the repository.';
  const text = bytes.toString();
  return redact(text) === text ? bytes : 'It seems to hold a secret.';
}
