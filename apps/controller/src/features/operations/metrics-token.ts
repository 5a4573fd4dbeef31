import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readFileIfPresent, writePrivateFile } from '@nightcrew/host';

export const METRICS_TOKEN_FILE = 'metrics-token';

/** A scraper's credential. Unlike the admin token it outlasts a restart, and it opens nothing but the metrics. */
export async function ensureMetricsToken(dir: string): Promise<string> {
  const file = join(dir, METRICS_TOKEN_FILE);
  const stored = (await readFileIfPresent(file))?.toString().trim();
  if (stored) return stored;
  const token = randomBytes(32).toString('base64url');
  await writePrivateFile(file, `${token}\n`);
  return token;
}
