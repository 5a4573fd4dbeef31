import { z } from 'zod';
import { failureSchema } from './agent-result.ts';
import { type Brief, commitSchema } from './worker.ts';

/** A repository's base branch, with all that it takes to check it out and run its commands as a job would. */
export interface Base
  extends Pick<Brief, 'repo' | 'baseBranch' | 'setup' | 'check' | 'env' | 'sandboxWritable' | 'author' | 'timeoutMs'> {
  /** Its tip. */
  commit: string;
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
