import { addressOf, type ReceiverConfig, sameName, webhookOf } from '@nightcrew/protocol';
import { readItem } from '../../store/items.ts';
import type { Repo } from '../../store/repos.ts';
import type { Row } from '../../store/schema.ts';
import type { FileStore } from '../../store/store.ts';
import { postFor } from './formats.ts';
import { runPullHook } from './hooks.ts';
import { post } from './post.ts';

export type Delivery = Row<'deliveries'>;

/** One try, by today's configuration. Throws if it fails. One whose recipient is no longer configured is done. */
export async function deliver(
  ctx: FileStore,
  { kind, name, notice, item_id }: Delivery,
  stopping: AbortSignal,
): Promise<void> {
  const repo = item_id === null ? undefined : ctx.repos.of(await readItem(ctx.db, item_id));
  if (kind === 'hook') return repo && runPullHook(ctx, repo, notice, stopping);
  const receiver = kind === 'receiver' ? ctx.config.notify.receivers[name] : requesterIn(repo, name);
  if (receiver) await post(postFor(notice, addressOf(name, receiver, process.env)), stopping);
}

function requesterIn(repo: Repo | undefined, name: string): ReceiverConfig | undefined {
  const bot = repo?.config.requesters.find(({ login }) => sameName(login, name));
  return bot && webhookOf(bot);
}
