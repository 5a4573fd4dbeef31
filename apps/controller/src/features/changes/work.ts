import { type Change, messageOf, type UnpublishedWork, UserError } from '@nightcrew/protocol';
import type { ItemRow } from '../../store/items.ts';
import { itemAbout, locate, runsOn } from '../../store/lookup.ts';
import type { Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { HeldReason } from '../../workflow/item.ts';
import { whyHeld } from '../../workflow/requests/publishing.ts';

/** A pull request as the caller last saw it on the forge, which may be newer than what the workflow has looked at. */
export interface SeenPull {
  number: number;
  head: string;
  baseBranch: string;
  open: boolean;
}

export interface Work extends Pick<Change, 'baseBranch' | 'base' | 'published' | 'unpublished' | 'notes'> {
  repo: Repo;
}

const HELD_BECAUSE: Record<HeldReason, string> = {
  secrets: 'it seems to add a secret',
  workflows: 'it changes CI workflows',
  'too-large': 'a file is too large',
  refused: 'it could not be pushed',
};

/**
 * Says which commits are an item's work, and has them in the mirror. It asks the forge's API nothing, and fetches only
 * what the mirror lacks, unless `fresh` is set. Null when there is no work to show.
 */
export async function findWork(ctx: Store, name: string, seen?: SeenPull, fresh = false): Promise<Work | null> {
  const { repo, number } = locate(ctx, name);
  const { mirror } = repo;
  const found = await itemAbout(ctx.db, repo, number);
  // An item's earlier pull request has no part in its present work.
  const row = [found?.state.issue?.number, found?.state.pull?.number].includes(number) ? found : undefined;
  const pull = seen ?? (row?.state.pull && { ...row.state.pull, head: row.state.head?.sha });
  const unpublished = row ? await unpublishedWork(ctx, row) : null;
  if (!pull && !unpublished) return null;

  const target = pull && (pull.open || !unpublished) ? pull.baseBranch : repo.baseBranch;
  const notes: string[] = [];
  let head = pull?.head;
  const isFetched = async (): Promise<boolean> => head !== undefined && (await mirror.has(head));
  if (pull && (fresh || !(await isFetched()) || (pull.open && !(await mirror.branchTip(target))))) {
    try {
      await mirror.update([target]);
      const fetched = await mirror.fetchPull(pull.number);
      // The forge moves that ref a moment after a push.
      const lags = head && head !== fetched && row?.state.head?.ours && (await mirror.contains(head, fetched));
      if (!seen && !lags) head = fetched;
    } catch (error) {
      const reason = ctx.scrub(messageOf(error));
      if (!(await isFetched())) throw new UserError(`The change could not be fetched: ${reason}`);
      notes.push(`This may be out of date, since nothing could be fetched: ${reason}`);
    }
  }
  // The branch that it was merged into may have been deleted since.
  const baseBranch = (await mirror.branchTip(target)) ? target : repo.baseBranch;
  const base = await mirror.branchTip(baseBranch);
  if (!base) throw new UserError(`${repo.name} has no branch "${target}" to compare with.`);
  const published = pull && head ? { pull: pull.number, head, open: pull.open } : null;
  return { repo, baseBranch, base, published, unpublished: unpublished?.head === head ? null : unpublished, notes };
}

async function unpublishedWork({ db }: Store, { id, state, checkpoint }: ItemRow): Promise<UnpublishedWork | null> {
  const reason = state.unpublished && whyHeld(state.unpublished);
  // Unless it is being reworked, or must be, the next request publishes the held commit and not what a later job left.
  const isNext = state.unpublished && reason !== 'too-large' && state.phase !== 'queued' && state.phase !== 'working';
  if (checkpoint && !isNext) {
    const head = checkpoint;
    if (state.phase === 'working') return { head, state: 'running', why: "It is a running job's latest checkpoint." };
    const last = await runsOn(db, id).select('jobs.state').orderBy('leases.id', 'desc').limit(1).executeTakeFirst();
    return last?.state === 'failed'
      ? { head, state: 'failed', why: 'It is what a failed job left.' }
      : { head, state: 'unfinished', why: 'It is what an unfinished job left.' };
  }
  if (!state.unpublished) return null;
  const { head, parkedAt } = state.unpublished;
  if (state.phase === 'publishing' && !parkedAt) return { head, state: 'publishing', why: 'It is on its way.' };
  const why = reason ? `It is held, since ${HELD_BECAUSE[reason]}.` : 'It is held.';
  return { head, state: 'held', why: checkpoint ? `${why} What a later job left unfinished is no part of it.` : why };
}
