import type { Item } from '../item.ts';

export interface MergeCandidate {
  pull: number;
  /** Nothing is left but to merge it, or to bring it up to date. */
  ready: boolean;
  /** Its merge is being sent. */
  sending: boolean;
  paths: string[];
  turn: Item['turn'];
}

export interface MergePlan {
  /** Whose turn it is now. */
  next: number | null;
  /** Every pull request in the order that they would go, each with the one that it waits for. */
  order: { pull: number; after: number | null }[];
}

/**
 * Orders the merges into one base branch: one at a time, oldest first among those that are ready. One that has had its
 * turn and is catching up with the base keeps its place for a bounded time, or each merge would send it back to the
 * start. After that it counts as stalled, and holds up nobody.
 */
export function planMerges(candidates: MergeCandidate[], now: number): MergePlan {
  const hasTurn = ({ turn }: MergeCandidate): boolean => turn !== null && now < Date.parse(turn.until);
  const isSending = (candidate: MergeCandidate): boolean => candidate.sending && hasTurn(candidate);
  const rank = (candidate: MergeCandidate): number =>
    isSending(candidate) ? 0 : hasTurn(candidate) ? 1 : candidate.ready ? 2 : 3;
  const queue = candidates.toSorted((a, b) => rank(a) - rank(b) || a.pull - b.pull);

  const isInTheWay = (ahead: MergeCandidate, behind: MergeCandidate): boolean => {
    if (isSending(ahead) || (ahead.ready && !hasTurn(behind))) return true;
    if (!hasTurn(ahead) || hasTurn(behind)) return false;
    return ahead.turn?.holdsUp === 'all' || ahead.paths.some((path) => behind.paths.includes(path));
  };
  const order: MergePlan['order'] = [];
  const waitingBehind = new Set<MergeCandidate>();
  for (const [index, candidate] of queue.entries()) {
    // A pull request that is itself waiting delays only those that touch the same files.
    const blocks = (ahead: MergeCandidate): boolean =>
      waitingBehind.has(ahead) && !hasTurn(ahead)
        ? ahead.paths.some((path) => candidate.paths.includes(path))
        : isInTheWay(ahead, candidate);
    const after = candidate.ready ? queue.slice(0, index).findLast(blocks) : undefined;
    if (after) waitingBehind.add(candidate);
    order.push({ pull: candidate.pull, after: after?.pull ?? null });
  }
  const next = queue.find((candidate) => candidate.ready && !waitingBehind.has(candidate));
  return { next: next?.pull ?? null, order };
}
