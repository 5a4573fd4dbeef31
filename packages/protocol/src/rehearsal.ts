import { z } from 'zod';
import { failureSchema } from './agent-result.ts';
import { type Brief, commitSchema } from './worker.ts';

/** A repository's base branch, with all that it takes to check it out and run its commands as a job would. */
export interface Base
  extends Pick<
    Brief,
    'repo' | 'baseBranch' | 'setup' | 'check' | 'env' | 'sandboxWritable' | 'beforeRemoval' | 'author' | 'timeoutMs'
  > {
  /** Its tip. */
  commit: string;
}

/** A git address that has a base's commit on its branch. */
export interface BaseSource {
  url: string;
  token?: string;
}

/** What a worker may read with no lease, of the repositories that it could be given jobs for. Both take its token. */
export const baseRoutes = {
  /** GET gives `Bases`: of each `repo` in the query, or else of all. With `fresh`, GitHub is asked for the tips now. */
  list: '/bases',
  /** Branches and tags, to fetch only. */
  git: (repoId: number): string => `/bases/${repoId}/git`,
};

export interface Bases {
  bases: Base[];
  /** Why each of the others cannot be had. */
  problems: string[];
}

/** How `setup` and `check` last went on a repository's base branch, on one machine. */
export const rehearsalSchema = z.object({
  /** `owner/repo`. */
  repo: z.string().max(200),
  commit: commitSchema,
  /** When it ended, in ISO form. */
  at: z.iso.datetime(),
  /** The commands that were configured then, in order. Those after a failed one are `skipped`. */
  steps: z
    .array(
      z.object({
        kind: z.enum(['setup', 'check']),
        command: z.string(),
        outcome: z.enum(['passed', 'failed', 'skipped']),
        seconds: z.number(),
      }),
    )
    .max(2),
  /** Null if all passed. */
  failure: failureSchema.nullable(),
});
export type Rehearsal = z.infer<typeof rehearsalSchema>;

export const MOST_REHEARSALS = 100;

/** Whether a rehearsal shows that this very `setup` command fails. */
export function failsSetup({ steps }: Rehearsal, setup: string | null | undefined): boolean {
  return steps.some(({ kind, command, outcome }) => kind === 'setup' && command === setup && outcome === 'failed');
}
