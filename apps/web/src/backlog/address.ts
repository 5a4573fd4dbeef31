import { useSyncExternalStore } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';

// Browsers make each change of address costly, and Safari refuses too many. So typing reaches it only after a pause.

/** Longer than the gap between a slow typist's keys, or the change would delay the next one. */
const PAUSE_MS = 500;
const listeners = new Set<() => void>();
let coming: { from: string; to: URL; timer: ReturnType<typeof setTimeout> } | null = null;

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function setComing(next: typeof coming): void {
  clearTimeout(coming?.timer);
  coming = next;
  for (const listener of listeners) listener();
}

/** The address's query string, as it is or is about to be. */
export function latestSearch(): string {
  return coming?.from === location.href ? coming.to.search : location.search;
}

export function useLatestSearch(): string {
  useSearch();
  return useSyncExternalStore(subscribe, latestSearch);
}

/** Whether a search is being typed. What is out of sight need not be drawn until the pause. */
export function useIsTyping(): boolean {
  return useSyncExternalStore(subscribe, () => coming !== null);
}

export function goTo(path: string, { replace }: { replace: boolean }): void {
  // Back should return to what was typed.
  if (!replace && coming?.from === location.href) navigate(coming.to, { replace: true });
  navigate(path, { replace });
  setComing(null);
}

export function replaceAfterPause(path: string): void {
  const from = location.href;
  const timer = setTimeout(() => (location.href === from ? goTo(path, { replace: true }) : setComing(null)), PAUSE_MS);
  setComing({ from, to: new URL(path, from), timer });
}
