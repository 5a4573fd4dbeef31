import type { ItemRow } from '../../store/items.ts';
import type { Store } from '../../store/store.ts';
import type { Section } from './fit.ts';
import { quoted } from './quoting.ts';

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
