import type { Item } from '../item.ts';

export interface Contender {
  pull: number;
  /** Nothing is left but to merge it, or to bring it up to date. */
  ready: boolean;
  /** Its merge is being sent. */
  sending: boolean;
  paths: string[];
  turn: Item['turn'];
}

export interface Plan {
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
export function planMerges(contenders: Contender[], now: number): Plan {
  const hasTurn = ({ turn }: Contender): boolean => turn !== null && now < Date.parse(turn.until);
  const isSending = (contender: Contender): boolean => contender.sending && hasTurn(contender);
  const rank = (contender: Contender): number =>
    isSending(contender) ? 0 : hasTurn(contender) ? 1 : contender.ready ? 2 : 3;
  const queue = contenders.toSorted((a, b) => rank(a) - rank(b) || a.pull - b.pull);

  const isInTheWay = (ahead: Contender, behind: Contender): boolean => {
    if (isSending(ahead) || (ahead.ready && !hasTurn(behind))) return true;
    if (!hasTurn(ahead) || hasTurn(behind)) return false;
    return ahead.turn?.holdsUp === 'all' || ahead.paths.some((path) => behind.paths.includes(path));
  };
  const order: Plan['order'] = [];
  const waitingBehind = new Set<Contender>();
  for (const [index, contender] of queue.entries()) {
    // A pull request that is itself waiting delays only those that touch the same files.
    const blocks = (ahead: Contender): boolean =>
      waitingBehind.has(ahead) && !hasTurn(ahead)
        ? ahead.paths.some((path) => contender.paths.includes(path))
        : isInTheWay(ahead, contender);
    const after = contender.ready ? queue.slice(0, index).findLast(blocks) : undefined;
    if (after) waitingBehind.add(contender);
    order.push({ pull: contender.pull, after: after?.pull ?? null });
  }
  const next = queue.find((contender) => contender.ready && !waitingBehind.has(contender));
  return { next: next?.pull ?? null, order };
}
