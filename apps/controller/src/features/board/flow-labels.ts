import { formatItem, type Labels } from '@nightcrew/protocol';
import { sql } from 'kysely';
import type { Store } from '../../store/store.ts';
import { flowOf } from '../../workflow/labels.ts';

// The workflow takes one flow label off before it puts the next on (sync/writes/label.ts says why). A reading of GitHub
// between the two would drop the card into the backlog, so the board fills that gap from what the workflow knows.

/** The flow label that each open subject is about to get, or else was last known to wear. By entry key. */
export async function readFlowLabels({ db, repos, config }: Store): Promise<Map<string, string>> {
  const coming = sql<string | null>`(
    select write->>'label' from outbox
    where item_id = subjects.item_id and not superseded
      and write->>'kind' = 'label' and write->>'number' = subjects.number::text
    order by id desc limit 1)`;
  const subjects = await db
    .selectFrom('subjects')
    .select(['repo_id', 'number', 'labels', coming.as('coming')])
    .where('open', '=', true)
    .execute();
  const found = new Map<string, string>();
  for (const subject of subjects) {
    const { name, watched } = repos.of(subject);
    const label = subject.coming ?? subject.labels.findLast((worn) => flowOf(worn, config.labels));
    if (label && watched) found.set(formatItem(name, subject.number), label);
  }
  return found;
}

export function withFlowLabel(read: string[], known: string | undefined, names: Labels): string[] {
  return !known || read.some((label) => flowOf(label, names)) ? read : [...read, known];
}
