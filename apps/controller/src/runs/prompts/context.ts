import { stripVTControlCharacters } from 'node:util';
import { type Check, inlineCode } from '@nightcrew/forge';
import { type Brief, clip, clipStart, formatBytes, LIMITS, type Stage, UserError } from '@nightcrew/protocol';
import { readableDiff } from '../../git/compare.ts';
import type { ItemRow } from '../../store/items.ts';
import type { Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { Item } from '../../workflow/item.ts';
import { namesOf } from '../../workflow/merge/rules.ts';
import { quoted, quotedOutput, type Section } from './quoting.ts';

const DIFF_CHARS = 150_000;
const LOG_CHARS = 30_000;
const MOST_LOGS = 4;

/** What a stage needs to see besides people's words. Some reviewers have no shell, and no agent can reach CI. */
export async function readStageContext(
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
    return [quotedOutput(`The diff of commit ${published}`, diff)];
  }
  if (stage !== 'fix-ci') return [];
  const red = (await repo.forge.checks.on(published)).filter(({ state }) => state === 'red');
  const redOnBase = namesOf(await repo.forge.checks.on(base), 'red');
  const isInherited = ({ name }: Check): boolean => redOnBase.includes(name);
  red.sort((a, b) => Number(isInherited(a)) - Number(isInherited(b)));
  return Promise.all(
    red.slice(0, MOST_LOGS).map(async (check) => {
      const log = clipStart((await repo.forge.checks.log(check)) ?? '', LOG_CHARS);
      const report = [clip(check.summary, 4000), log].filter(Boolean).join('\n\n');
      return quotedOutput(
        `Failed check ${inlineCode(check.name)}${isInherited(check) ? ', which fails on the base branch too' : ''}`,
        stripVTControlCharacters(report) || 'It gave no details.',
      );
    }),
  );
}

const MOST_ITEMS = 10;
const MOST_PATHS = 15;

/** Open pull requests that change the same files. While an item has changed none, any of them might. */
export async function otherWork({ db }: Store, { id, repo_id, state: { paths: own } }: ItemRow): Promise<Section[]> {
  const rows = await db
    .selectFrom('items')
    .select(({ ref, fn }) => {
      const approvedTitle = (subject: 'issue' | 'pull') =>
        ref('state', '->>').key(subject).key('approved').key('title');
      const title = fn.coalesce(approvedTitle('issue'), approvedTitle('pull'));
      return ['pull_number as pull', ref('state', '->').key('paths').as('paths'), title.as('title')];
    })
    .where('repo_id', '=', repo_id)
    .where('id', '!=', id)
    .where('phase', 'not in', ['done', 'closed', 'idle'])
    .where('has_open_pull', '=', true)
    .orderBy('updated_at', 'desc')
    .execute();
  const lines = rows.flatMap(({ pull, title, paths }) => {
    const shared = own.length > 0 ? paths.filter((path) => own.includes(path)) : paths;
    const more = shared.length > MOST_PATHS ? ` and ${shared.length - MOST_PATHS} more` : '';
    return shared.length > 0 ? [`#${pull} ${title ?? ''}: ${shared.slice(0, MOST_PATHS).join(', ')}${more}`] : [];
  });
  const heading =
    'Other work in progress, and the files that it changes. Do not repeat it, and keep your changes there small';
  return lines.length > 0 ? [quoted(heading, lines.slice(0, MOST_ITEMS).join('\n'))] : [];
}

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
