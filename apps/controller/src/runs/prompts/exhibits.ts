import { stripVTControlCharacters } from 'node:util';
import { inlineCode } from '@nightcrew/forge';
import { type Brief, clip, clipStart, type Stage } from '@nightcrew/protocol';
import { readableDiff } from '../../git/compare.ts';
import type { Repo } from '../../store/repos.ts';
import type { Item } from '../../workflow/item.ts';
import type { Section } from './fit.ts';
import { quoted } from './quoting.ts';

const DIFF_CHARS = 150_000;
const LOG_CHARS = 30_000;
const MOST_LOGS = 4;

/** What a stage needs to see besides people's words. Some reviewers have no shell, and no agent can reach CI. */
export async function readExhibits(
  repo: Repo,
  item: Item,
  stage: Stage,
  { base, published }: Brief['commits'],
): Promise<Section[]> {
  if (stage === 'review' && item.pull?.open) {
    const options = { flags: ['--stat=200', '--patch'], maxChars: DIFF_CHARS };
    const diff = await readableDiff(repo.mirror, `${base}...${published}`, options).catch(
      () => 'The diff could not be made. Read the files.',
    );
    return [quoted(`The diff of commit ${published}`, diff)];
  }
  if (stage !== 'fix-ci') return [];
  const red = (await repo.forge.checks.on(published)).filter(({ state }) => state === 'red');
  return Promise.all(
    red.slice(0, MOST_LOGS).map(async (check) => {
      const log = clipStart((await repo.forge.checks.log(check)) ?? '', LOG_CHARS);
      const report = [clip(check.summary, 4000), log].filter(Boolean).join('\n\n');
      return quoted(
        `Failed check ${inlineCode(check.name)}`,
        stripVTControlCharacters(report) || 'It gave no details.',
      );
    }),
  );
}
