import type { Rehearsal } from './rehearsal.ts';

/** How a rehearsal went, in a few words. A spare checkout's ends after `setup`. */
export function describeRehearsal({ steps, failure }: Rehearsal): string {
  if (failure && steps.every(({ outcome }) => outcome !== 'failed')) return 'checkout failed';
  const words = steps.map(({ kind, outcome }) => `${kind} ${outcome === 'skipped' ? 'not run' : outcome}`);
  return words.join(', ') || 'no setup or check to run';
}
