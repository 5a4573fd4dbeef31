import { useDeferredValue } from 'react';

/** How much to draw out of sight, ready for scrolling. When `list` changes, that waits until what is in sight is painted. */
export function useOverscan(list: unknown, rows: number): number {
  return useDeferredValue(list, null) === list ? rows : 0;
}
