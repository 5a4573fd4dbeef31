import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { readFileIfPresent } from '@nightcrew/host';
import { formatBytes, messageOf, UserError } from '@nightcrew/protocol';
import { create, extract } from 'tar';
import { ZodError, z } from 'zod';
import { MIGRATIONS } from '../../db/migrate.ts';

/** Raise it when an older Nightcrew could no longer restore the archive. A new migration alone does not count. */
const FORMAT = 1;
const MANIFEST_FILE = 'nightcrew-backup.json';
export const CONFIG_FILE = 'config.yaml';

const databaseSchema = z.object({
  schema: z.int().min(1),
  /** The columns of each table, in the order of its file. */
  tables: z.record(z.string().regex(/^\w+$/), z.array(z.string())),
  sequences: z.record(z.string(), z.int()),
});
export type DatabaseContents = z.infer<typeof databaseSchema>;

const manifestSchema = z.object({
  format: z.literal(FORMAT),
  createdAt: z.iso.datetime(),
  database: databaseSchema,
  /** The SHA-256 of every other file in the archive. */
  files: z.record(z.string(), z.string()),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** Says what is being done now. */
export type Progress = (step: string, detail?: string) => void;

function parseManifest(text: string): Manifest {
  const data: unknown = JSON.parse(text);
  const { format } = z.object({ format: z.int() }).parse(data);
  const manifest = format > FORMAT ? null : manifestSchema.parse(data);
  if (manifest && manifest.database.schema <= MIGRATIONS.length) return manifest;
  throw new UserError('The backup was made by a newer Nightcrew. Upgrade this one; nothing was changed.');
}

// A backup is a gzipped tar file. Compression is Node's own, which unlike tar's runs off the main thread.

/** Takes the archive's bytes, and resolves once it has them all. */
export type Deliver = (archive: Readable) => Promise<void>;

export async function packArchive(folder: string, database: DatabaseContents, deliver: Deliver): Promise<void> {
  const files = await checksums(folder);
  const manifest: Manifest = { format: FORMAT, createdAt: new Date().toISOString(), database, files };
  await writeFile(join(folder, MANIFEST_FILE), JSON.stringify(manifest, null, 2));
  const tar = create({ cwd: folder, portable: true, strict: true, maxReadSize: 1 << 20 }, [
    MANIFEST_FILE,
    ...Object.keys(files),
  ]);
  const gzip = createGzip({ level: constants.Z_BEST_SPEED });
  await Promise.all([deliver(gzip), pipeline(Readable.from(tar), gzip)]).finally(() => gzip.destroy());
}

/** Unpacks `file` into `folder`, and returns only if every byte of it is as it was written. */
export async function unpackArchive(file: string, folder: string, progress: Progress): Promise<Manifest> {
  await mkdir(folder, { mode: 0o700 });
  try {
    // tar goes on writing after its input fails, so gzip's own checksum is tried before anything is unpacked.
    const nowhere = new Writable({ write: (_chunk, _encoding, next) => next() });
    await gunzipInto(nowhere, file, (read) => progress('Checking the backup', read));
    const unpack = extract({
      cwd: folder,
      strict: true,
      preserveOwner: false,
      umask: 0o077,
      filter: (_, entry) => 'type' in entry && entry.type === 'File',
    });
    await gunzipInto(unpack, file, (read) => progress('Unpacking', read));
    const text = await readFileIfPresent(join(folder, MANIFEST_FILE));
    if (!text) throw new Error(`it has no ${MANIFEST_FILE}`);
    const manifest = parseManifest(text.toString());
    const found = await checksums(folder);
    const wrong = Object.keys({ ...manifest.files, ...found }).find((name) => found[name] !== manifest.files[name]);
    if (wrong) throw new Error(`${wrong} does not match the list of contents`);
    return manifest;
  } catch (error) {
    // A full disk or an unreadable file says nothing against the backup.
    if (error instanceof UserError || (error instanceof Error && 'syscall' in error)) throw error;
    const reason = error instanceof ZodError ? `${MANIFEST_FILE} is not valid` : messageOf(error);
    throw new UserError(
      `${file} is damaged, cut short or not a Nightcrew backup (${reason}). Copy it again or use another; nothing was changed.`,
    );
  }
}

function gunzipInto(sink: NodeJS.WritableStream, file: string, onRead: (amount: string) => void): Promise<void> {
  const source = createReadStream(file).on('data', () => onRead(formatBytes(source.bytesRead)));
  return pipeline(source, createGunzip(), sink);
}

async function checksums(folder: string): Promise<Record<string, string>> {
  const sums: Record<string, string> = {};
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const name = relative(folder, path);
    if (!entry.isFile() || name === MANIFEST_FILE) continue;
    const hash = createHash('sha256');
    await pipeline(createReadStream(path), hash);
    sums[name] = hash.digest('hex');
  }
  return sums;
}
