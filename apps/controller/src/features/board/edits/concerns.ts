import type { Check, Pull } from '@nightcrew/forge';
import { hasGate, type Ledger, type MergeConcern } from '@nightcrew/protocol';
import { readItem } from '../../../store/items.ts';
import type { Repo } from '../../../store/repos.ts';
import type { Store } from '../../../store/store.ts';
import { findSubject } from '../../../sync/ingest.ts';
import { passedCommit } from '../../../workflow/review/ledger.ts';

/** `none` when the repository has no review gate. */
export type GateVerdict = 'passed' | 'not-passed' | 'none';

type PullHead = Pick<Pull, 'number' | 'head' | 'baseBranch'>;

export async function gateVerdictOn({ db }: Store, repo: Repo | null, pull: PullHead): Promise<GateVerdict> {
  if (!repo || !hasGate(repo.config)) return 'none';
  const subject = await findSubject(db, repo, pull.number);
  return verdictOf(subject ? (await readItem(db, subject.item_id)).state.ledger : null, pull);
}

function verdictOf(ledger: Ledger | null, { head, baseBranch }: PullHead): GateVerdict {
  const passed = ledger && passedCommit(ledger);
  return passed?.head === head && passed.baseBranch === baseBranch ? 'passed' : 'not-passed';
}

export function concernsOf(gate: GateVerdict, checks: Pick<Check, 'state'>[]): MergeConcern[] {
  const concerns: MergeConcern[] = gate === 'not-passed' ? ['review'] : [];
  if (checks.some(({ state }) => state === 'red')) concerns.push('checks-failing');
  if (checks.some(({ state }) => state === 'pending')) concerns.push('checks-pending');
  return concerns;
}
