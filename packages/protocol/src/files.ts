import { z } from 'zod';
import { formatBytes, LIMITS } from './limits.ts';

// A job's files: the attachments that it is given, and the evidence that it leaves.

/** A file for a job's folder of attachments, which the worker fetches by its id. */
export interface GivenFile {
  id: number;
  name: string;
  /** The lease that brought it to the controller. A conversation stored by that one or a later one has seen it. */
  fromLease: number;
}

const LONGEST_NAME = 100;

/** With a `problem`, the file was left out, and only its name is sent. */
export const evidenceSchema = z.object({
  name: z.string().refine((name) => name === plainName(name)),
  problem: z.string().min(1).max(300).optional(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

export const PAST_FILE_LIMITS = `It is past the limit of ${LIMITS.jobFiles} files and ${formatBytes(LIMITS.jobFileBytes)} a job.`;

/** What is left of one job's limits. */
export class FileAllowance {
  #files: number = LIMITS.jobFiles;
  #bytes: number = LIMITS.jobFileBytes;

  /** The size of the largest file that still fits. Negative when none does. */
  get bytes(): number {
    return this.#files > 0 ? this.#bytes : -1;
  }

  /** Counts a file, if it fits. */
  take(bytes: number): boolean {
    if (bytes > this.bytes) return false;
    this.#files--;
    this.#bytes -= bytes;
    return true;
  }
}

/** A name that is only a name: in a path, a command's arguments, a header or Markdown. It keeps its ending. */
export function plainName(name: string): string {
  const characters = [...name.normalize().replace(/[^\p{L}\p{N}\p{M}_.-]+/gu, '-')].slice(-LONGEST_NAME);
  // File systems count bytes.
  while (new TextEncoder().encode(characters.join('')).length > 2 * LONGEST_NAME) characters.shift();
  return characters.join('').replace(/^[.-]+/, '') || 'file';
}

/** A plain name that differs from those `taken`, also where the file system ignores letter case. */
export function freeName(wanted: string, taken: { name: string }[]): string {
  for (let number = 1; ; number++) {
    const name = plainName(number === 1 ? wanted : plainName(wanted).replace(/(\.\w{1,8})?$/, `-${number}$1`));
    if (!taken.some((other) => other.name.toLowerCase() === name.toLowerCase())) return name;
  }
}

const FORMATS: [type: string, ending: string, start: RegExp][] = [
  ['image/png', '.png', /^\x89PNG\r\n/],
  ['image/jpeg', '.jpg', /^\xff\xd8\xff/],
  ['image/gif', '.gif', /^GIF8[79]a/],
  ['image/webp', '.webp', /^RIFF.{4}WEBP/s],
  ['video/quicktime', '.mov', /^.{4}ftypqt/s],
  ['video/mp4', '.mp4', /^.{4}ftyp(?:iso|mp4|avc|M4V)/s],
  ['video/webm', '.webm', /^.\x45\xdf\xa3/s],
  ['application/pdf', '.pdf', /^%PDF-/],
  ['image/svg+xml', '.svg', /^(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<svg[\s>]/],
];

/** So much of a file's start tells its format. */
export const FORMAT_BYTES = 4096;

/** Goes by the bytes alone, since a name or a header can claim anything. */
export function formatOf(bytes: Uint8Array): { type: string; ending: string } {
  const start = String.fromCharCode(...bytes.subarray(0, FORMAT_BYTES));
  const [type, ending] =
    FORMATS.find(([, , pattern]) => pattern.test(start)) ??
    (start.includes('\0') ? ['application/octet-stream', ''] : ['text/plain', '.txt']);
  return { type, ending };
}

/** An image in a format that models take. */
export function isPicture(type: string): boolean {
  return /^image\/(?:png|jpeg|gif|webp)$/.test(type);
}
