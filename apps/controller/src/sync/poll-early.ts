import type { Store } from '../store/store.ts';

export function pollKey(source: string, poll: string): string {
  return `board ${source.toLowerCase()} ${poll}`;
}

/** Brings forward a look at a repository's latest changes, or at its labels and milestones. */
export function pollSourceEarly({ signals }: Pick<Store, 'signals'>, name: string, poll: 'recent' | 'about'): void {
  signals.emit('poll', pollKey(name, poll));
}
