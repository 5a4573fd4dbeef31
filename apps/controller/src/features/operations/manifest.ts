import { UserError } from '@nightcrew/protocol';
import { z } from 'zod';
import { MIGRATIONS } from '../../db/migrate.ts';

/** Raise it when an older Nightcrew could no longer restore the archive. A new migration alone does not count. */
export const FORMAT = 1;
export const MANIFEST_FILE = 'nightcrew-backup.json';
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

export function parseManifest(text: string): Manifest {
  const data: unknown = JSON.parse(text);
  const { format } = z.object({ format: z.int() }).parse(data);
  const manifest = format > FORMAT ? null : manifestSchema.parse(data);
  if (manifest && manifest.database.schema <= MIGRATIONS.length) return manifest;
  throw new UserError('The backup was made by a newer Nightcrew. Upgrade this one; nothing was changed.');
}
