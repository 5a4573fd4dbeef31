import { leaseRefPrefix, takeoverRefPrefix } from '@nightcrew/protocol';
import type { Namespace, Repo } from '../store/repos.ts';
import type { Row } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

// A lease's own refs are the worker's to change. What we accept from it is pinned under refs/items/, out of its reach.

type LeaseKey = Pick<Row<'leases'>, 'id' | 'item_id'>;
type Pinned = 'result' | 'checkpoint' | `checkpoint-${string}`;

export function pinOf(lease: LeaseKey, what: Pinned): string {
  return `refs/items/${lease.item_id}/${lease.id}/${what}`;
}

/** Pins a commit that a worker says it has pushed. False if it has not: a lease cannot claim another's commits. */
export async function pinFromLease(repo: Namespace, lease: LeaseKey, what: Pinned, commit: string): Promise<boolean> {
  if (!(await repo.mirror.isUnder(leaseRefPrefix(lease.id), commit))) return false;
  await repo.mirror.setRefs({ [pinOf(lease, what)]: commit });
  return true;
}

/** Drops the refs of ended leases and take-overs. Pins stay, since one may be the only copy of work that was never published. */
export async function pruneRefs({ db }: Store, repo: Repo): Promise<void> {
  const refs = await repo.mirror.listRefs('refs/leases/');
  const leaseOf = (ref: string): number => Number(ref.split('/')[2]);
  const leased = await db.selectFrom('jobs').select('lease_id').where('lease_id', 'is not', null).execute();
  const spent = refs.filter((ref) => !leased.some(({ lease_id }) => lease_id === leaseOf(ref)));
  const lent = await repo.mirror.listRefs('refs/takeovers/');
  const live = await db.selectFrom('takeovers').select('id').where('ending', 'is', null).execute();
  const returned = lent.filter((ref) => !live.some(({ id }) => ref.startsWith(takeoverRefPrefix(id))));
  await repo.mirror.setRefs(Object.fromEntries([...spent, ...returned].map((ref) => [ref, null])));
}
