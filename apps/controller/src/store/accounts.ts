import { fromNow, NOW } from '../db/sql.ts';
import { notify } from './notices.ts';
import type { Tx } from './store.ts';

/** No worker runs an agent on this account until its usage limit has reset. A pause is never shortened. */
export async function pauseAccount(tx: Tx, account: string, ms: number): Promise<void> {
  const until = fromNow(ms);
  // Of several jobs that hit one limit, only the first finds no pause in force.
  const begun = await tx.db
    .insertInto('account_pauses')
    .values({ account, until })
    .onConflict((conflict) =>
      conflict.column('account').doUpdateSet({ until }).where('account_pauses.until', '<=', NOW),
    )
    .returning('until')
    .executeTakeFirst();
  if (!begun) {
    await tx.db
      .updateTable('account_pauses')
      .set({ until })
      .where('account', '=', account)
      .where('until', '<', until)
      .execute();
    return;
  }
  await notify(tx, {
    event: 'account-limited',
    headline: `The account ${account} has reached its usage limit`,
    text: `No job starts on it until ${begun.until.toLocaleString('sv', { timeZoneName: 'short' })}.`,
    account: { name: account, limitedUntil: begun.until.toISOString() },
  });
}
