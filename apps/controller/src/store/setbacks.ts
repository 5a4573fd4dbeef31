import type { Usage } from '@nightcrew/protocol';
import { fromNow, json } from '../db/sql.ts';
import { ruleOn, type Setback } from '../workflow/retry.ts';
import { pauseAccount } from './accounts.ts';
import { addNote, applyEvents, type ItemRow } from './items.ts';
import { endLease, type JobRow } from './jobs.ts';
import type { Tx } from './store.ts';
import { activeTakeover } from './takeovers.ts';

/** Ends a lease that brought no result, and either queues its job again or gives the item to a person. */
export async function settleSetback(tx: Tx, item: ItemRow, job: JobRow, given: Setback, usage?: Usage): Promise<void> {
  // A lease that ends because a person took over counts as no attempt and no hand-over.
  const takeover = given.kind === 'released' || given.kind === 'lost' ? await activeTakeover(tx, item.id) : undefined;
  const setback: Setback = takeover
    ? { kind: 'postponed', reason: `it was taken over on ${takeover.machine}`, delayMs: 0 }
    : given;
  const ruling = ruleOn(setback, { attempts: job.attempts, handOvers: job.hand_overs }, tx.config.jobs, Date.now());
  const failure = 'failure' in setback ? setback.failure : null;
  const problem = failure && [failure.message, failure.output].filter(Boolean).join('\n');
  const record = { ending: failure?.kind ?? setback.kind, problem, ...(usage && { usage: json(usage) }) };
  const tally = { attempts: ruling.attempts, hand_overs: ruling.handOvers };

  if (ruling.pauseAccountMs > 0) {
    const lease = await tx.db
      .selectFrom('leases')
      .select('account')
      .where('id', '=', job.lease_id)
      .executeTakeFirstOrThrow();
    await pauseAccount(tx, lease.account, ruling.pauseAccountMs);
  }
  if ('failure' in ruling) {
    await endLease(tx, job, record, { ...tally, state: 'failed' });
    await applyEvents(tx, item, [
      { type: 'job-failed', stage: job.stage, failure: ruling.failure, attempts: ruling.attempts },
    ]);
    return;
  }
  await endLease(tx, job, record, {
    ...tally,
    state: 'queued',
    not_before: fromNow(ruling.delayMs),
    waiting_for: ruling.reason,
  });
  await addNote(tx, item, `${job.stage} is queued again: ${describe(setback)}`);
}

function describe(setback: Setback): string {
  if ('failure' in setback) return setback.failure.message;
  if (setback.kind === 'postponed') return setback.reason;
  return setback.kind === 'lost' ? 'its worker stopped answering' : 'its worker shut down';
}
