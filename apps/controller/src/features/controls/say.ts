import {
  byteLength,
  formatBytes,
  MESSAGE_BYTES,
  type MessageRecord,
  MOST_WAITING_MESSAGES,
  UsageError,
  UserError,
} from '@nightcrew/protocol';
import { openMessages, storeMessage } from '../../runs/messages/messages.ts';
import { whatMessagesWaitFor } from '../../runs/messages/records.ts';
import { applyEvents, itemName, withItem } from '../../store/items.ts';
import type { Store } from '../../store/store.ts';
import { isFinished } from '../../workflow/item.ts';
import { hasAuthorJob } from '../../workflow/requests/stepping-in.ts';

/** `soon` is whether an agent is at work that should take it in a moment. */
export type Said = MessageRecord & { soon: boolean };

export async function say(ctx: Store, itemId: number, actor: string, typed: string): Promise<Said> {
  if (byteLength(typed) > MESSAGE_BYTES)
    throw new UsageError(`A message may hold ${formatBytes(MESSAGE_BYTES)}. Put anything longer in the issue.`);
  const text = ctx.scrub(typed).replaceAll('\r\n', '\n').trim();
  if (!text) throw new UsageError('The message is empty.');
  const { row, stored } = await withItem(ctx, itemId, async (tx, row) => {
    const name = itemName(tx, row);
    if (isFinished(row.state))
      throw new UserError(`${name} is finished. \`nightcrew takeover ${name}\` reopens its conversation.`);
    if ((await openMessages(tx, itemId)).filter(({ comment }) => comment === null).length >= MOST_WAITING_MESSAGES)
      throw new UserError(
        `${name} takes ${MOST_WAITING_MESSAGES} messages a job. Wait for its result, or comment on GitHub.`,
      );
    const stored = await storeMessage(tx, { item_id: itemId, actor, text, comment: null });
    if (!stored) throw new Error('The message was not stored');
    return { row: hasAuthorJob(row.state) ? row : await applyEvents(tx, row, [{ type: 'message-missed' }]), stored };
  });
  const { reason, soon } = await whatMessagesWaitFor(ctx, row);
  return { id: stored.id, at: stored.at.toISOString(), actor, text, run: null, waitingFor: reason, soon };
}
