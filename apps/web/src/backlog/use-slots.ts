import { useLayoutEffect, useRef } from 'react';

/** The React key of each thing that is drawn, in order. */
type Slots = ReadonlyMap<string, number>;

let nextSlot = 0;

/** Each keeps its slot, unless they are `refilled`: then each takes the slot of what stood in its place. */
export function dealSlots(ids: string[], before: Slots, refilled: boolean): Slots {
  const inOrder = [...before.values()];
  return new Map(ids.map((id, at) => [id, (refilled ? inOrder[at] : before.get(id)) ?? nextSlot++]));
}

/**
 * A keystroke can replace every card in sight, and new text in the old elements costs the browser far less than new
 * elements. At any other time an element stays with its entry, since it may hold the focus or an open picker.
 */
export function useSlots(ids: string[], query: string): Slots {
  const last = useRef({ query, slots: new Map() as Slots });
  const isTyped = query !== last.current.query && Boolean(document.activeElement?.closest('search'));
  const slots = dealSlots(ids, last.current.slots, isTyped);
  useLayoutEffect(() => {
    last.current = { query, slots };
  });
  return slots;
}
