import { formatBytes, LIMITS, type Stage, UserError } from '@nightcrew/protocol';
import type { Repo } from '../../store/repos.ts';

/** A repository's additions to a stage's prompt. They come from the base branch, so a pull request cannot set its own. */
export async function readRepoRules({ mirror }: Repo, base: string, stage: Stage): Promise<string | null> {
  const path = `.nightcrew/prompts/${stage}.extra.md`;
  const file = await mirror.file(base, path);
  if (!file) return null;
  if (file.bytes > LIMITS.fileBytes) {
    throw new UserError(
      `${path} holds ${formatBytes(file.bytes)}, and the limit is ${formatBytes(LIMITS.fileBytes)}. Shorten it.`,
    );
  }
  const text = await file.read();
  if (/[\0\uFFFD]/.test(text)) throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  // Trimming also drops a byte-order mark.
  return text.replace(/\r\n?/g, '\n').trim() || null;
}
