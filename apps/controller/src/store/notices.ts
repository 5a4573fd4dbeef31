import { randomUUID } from 'node:crypto';
import { clip, formatItem, mapStrings, type Notice, type NoticeItem } from '@nightcrew/protocol';
import { json } from '../db/sql.ts';
import {
  type ItemNews,
  newsIn,
  type Recipient,
  receiversOf,
  recipientsOf,
  type Transition,
} from '../workflow/notices.ts';
import type { Repo } from './repos.ts';
import type { Row } from './schema.ts';
import { type Store, type Tx, transact } from './store.ts';

type Draft = Omit<Notice, 'id' | 'at'>;

/** About as much as a comment holds. */
const MOST_CHARACTERS = 60_000;

/** Stores the notices that follow from a decision. Its GitHub writes must be in the outbox already. */
export async function notifyOfTransition(
  tx: Tx,
  row: Pick<Row<'items'>, 'id' | 'repo_id' | 'number'>,
  transition: Transition,
): Promise<void> {
  for (const news of newsIn(transition)) {
    const repo = tx.repos.of(row);
    const { event, words, text, reason } = news;
    const item = describeItem(repo, row.number, transition, news);
    const recipients = recipientsOf(news, repo.config, tx.config.notify);
    await store(tx, recipients, { event, headline: `${item.name} ${words}`, text, reason, item }, row.id);
  }
}

/** Stores a notice that is about no one item. */
export function notify(tx: Tx, draft: Draft): Promise<void> {
  return store(tx, receiversOf(tx.config.notify, draft.event), draft, null);
}

function describeItem(repo: Repo, number: number, { before, after }: Transition, { event }: ItemNews): NoticeItem {
  const { title, issue, pull } = after;
  const isOnPull = pull && (pull.open || !issue || event === 'merged' || event === 'closed');
  return {
    name: formatItem(repo.name, number),
    repo: repo.name,
    title,
    url: isOnPull ? repo.urlOf('pull', pull.number) : repo.urlOf('issues', number),
    issue: issue?.number ?? null,
    pull: pull?.number ?? null,
    // A merge has already moved the item on to its next branch.
    branch: event === 'merged' ? before.branch : after.branch,
  };
}

async function store(tx: Tx, recipients: Recipient[], draft: Draft, itemId: number | null): Promise<void> {
  if (recipients.length === 0) return;
  const clean = mapStrings(draft, tx.scrub);
  const notice = { ...clean, text: clip(clean.text, MOST_CHARACTERS), at: new Date().toISOString() };
  const newestWrite = tx.db
    .selectFrom('outbox')
    .select(({ fn }) => fn.max('id').as('id'))
    .where('item_id', '=', itemId);
  const rows = recipients.map((recipient) => ({
    ...recipient,
    notice: json({ ...notice, id: randomUUID() }),
    item_id: itemId,
    after_write: newestWrite,
  }));
  await tx.db.insertInto('deliveries').values(rows).execute();
  tx.afterCommit(() => tx.signals.emit('notices'));
}

/** Sends a notice that a worker's lease has lapsed: only one, until the worker is heard from again. */
export async function noteLost(ctx: Store, workerId: number): Promise<void> {
  if (ctx.presence.get(workerId)) return;
  await transact(ctx, async (tx) => {
    const worker = await tx.db
      .updateTable('workers')
      .set({ lost: true })
      .where('id', '=', workerId)
      .where('lost', '=', false)
      .returning('name')
      .executeTakeFirst();
    if (!worker) return;
    await notify(tx, {
      event: 'worker-lost',
      headline: `The worker ${worker.name} stopped answering`,
      text: 'Its jobs go on when it returns, or on another worker that can take them.',
      worker: worker.name,
    });
  });
}
