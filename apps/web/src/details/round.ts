// Going through what needs a person, one item after another. The order is kept in the browser's history entry, so it
// outlasts a reload, and an item keeps its place once it has been dealt with.

export interface RoundState {
  round: string[];
}

export interface Place {
  /** For the next page. It has taken in what has come to need the person since. */
  state: RoundState;
  nth: number;
  previous: string | null;
  /** The next that still needs them. */
  next: string | null;
}

type Needs = readonly { item: string }[];

/** A round that begins at one of the items, and wraps around to those before it. */
export function roundFrom(needs: Needs, at: number): RoundState {
  return { round: [...needs.slice(at), ...needs.slice(0, at)].map(({ item }) => item) };
}

/** Null outside a round. `needs` is null until it is known. */
export function placeIn(state: Partial<RoundState> | null, item: string, needs: Needs | null): Place | null {
  const at = state?.round?.indexOf(item) ?? -1;
  if (!state?.round || at < 0) return null;
  const waiting = needs?.map((need) => need.item) ?? state.round;
  const ahead = state.round.slice(at + 1).filter((other) => waiting.includes(other));
  const round = [...new Set([...state.round.slice(0, at + 1), ...ahead, ...waiting])];
  return { state: { round }, nth: at + 1, previous: round[at - 1] ?? null, next: round[at + 1] ?? null };
}
