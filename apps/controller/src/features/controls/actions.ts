import { UserError } from '@nightcrew/protocol';
import { applyEvents, itemName, withItem } from '../../store/items.ts';
import { hurryJobs } from '../../store/jobs.ts';
import { writeSetting } from '../../store/settings.ts';
import type { Store } from '../../store/store.ts';
import type { EventOf } from '../../workflow/events.ts';
import { isBusy, subjectsOf } from '../../workflow/item.ts';
import { refusalOf } from '../../workflow/requests/requests.ts';

// What an administrator can do directly. Each is recorded with its actor, and returns a sentence to show them.

export function cancelItem(ctx: Store, itemId: number, actor: string): Promise<string> {
  return withItem(ctx, itemId, async (tx, row) => {
    const name = itemName(tx, row);
    if (!isBusy(row.state)) throw new UserError(`${name} has no job to cancel.`);
    await applyEvents(tx, row, [{ type: 'stopped', actor, with: null }]);
    return `Cancelled the job on ${name}. Its work so far is kept.`;
  });
}

export function retryItem(ctx: Store, itemId: number, actor: string): Promise<string> {
  return withItem(ctx, itemId, async (tx, row) => {
    const name = itemName(tx, row);
    if (await hurryJobs(tx, itemId)) return `The job on ${name} no longer waits out its delay.`;
    if (isBusy(row.state)) throw new UserError(`${name} already has a job. To start over, cancel it first.`);
    if (!subjectsOf(row.state).some((subject) => subject.approved)) {
      throw new UserError(`Nobody trusted has asked for work on ${name}. Label it ${tx.config.labels.agent} to start.`);
    }
    const request: EventOf<'requested'> = {
      type: 'requested',
      asksFor: 'agent',
      actor: { name: actor, standing: 'maintainer' },
      label: null,
    };
    const refusal = refusalOf(row.state, request);
    if (refusal) throw new UserError(`${name} cannot be retried: ${refusal}.`);
    await applyEvents(tx, row, [request]);
    return `Queued ${name}.`;
  });
}

/** Pausing starts no new job. Those under way finish, and their results are published. */
export async function setPaused(ctx: Store, paused: boolean, actor: string): Promise<void> {
  await writeSetting(ctx.db, 'paused', paused);
  ctx.log.info({ by: actor }, paused ? 'paused' : 'resumed');
  ctx.signals.emit('queue');
}
