import { createRedactor, type Rehearsal, UsageError, UserError } from '@nightcrew/protocol';

export interface Rehearsed {
  rehearsals: Rehearsal[];
  /** Why each of the other repositories could not be rehearsed. */
  problems: UserError[];
}

export function summarise({ rehearsals, problems }: Rehearsed): {
  ok: boolean;
  rehearsals: Rehearsal[];
  problems: string[];
} {
  const ok = problems.length === 0 && rehearsals.every(({ failure }) => !failure);
  return { ok, rehearsals, problems: problems.map(({ message }) => createRedactor()(message)) };
}

/** Throws all that went wrong, as wrong usage if it is nothing else. */
export function requirePassed(result: Rehearsed): void {
  const { ok, rehearsals, problems } = summarise(result);
  if (ok) return;
  const failed = rehearsals.filter(({ failure }) => failure).map(({ repo }) => repo);
  if (failed.length) problems.push(`The rehearsal of ${failed.join(', ')} failed, as a job would.`);
  const isUsage = !failed.length && result.problems.every((problem) => problem instanceof UsageError);
  throw new (isUsage ? UsageError : UserError)(problems.join('\n'));
}
