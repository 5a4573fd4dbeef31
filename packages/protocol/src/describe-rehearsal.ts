import type { Rehearsal } from './rehearsal.ts';

/** How a rehearsal went, in a word or two. */
export function describeRehearsal({ steps, failure }: Rehearsal): string {
  if (failure) return `${steps.find(({ outcome }) => outcome === 'failed')?.kind ?? 'checkout'} failed`;
  const passed = steps.filter(({ outcome }) => outcome === 'passed');
  if (passed.length === 0) return 'nothing to run';
  return passed.some(({ kind }) => kind === 'check') ? 'passed' : 'setup passed';
}
