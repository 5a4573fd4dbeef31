import { notify } from './notices.ts';
import { type Store, transact } from './store.ts';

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
