import { z } from 'zod';
import type { Stage } from './item.ts';

const outcomeSchema = z.enum(['proposal', 'changed', 'reply', 'blocked', 'split', 'reviewed']);
export type Outcome = z.infer<typeof outcomeSchema>;

const FOLLOW_UP: readonly Outcome[] = ['changed', 'reply', 'blocked'];

export const OUTCOMES_BY_STAGE: Record<Stage, readonly Outcome[]> = {
  design: ['proposal', 'reply', 'blocked'],
  build: ['changed', 'proposal', 'split', 'reply', 'blocked'],
  revise: FOLLOW_UP,
  review: ['reviewed', 'blocked'],
  'fix-ci': FOLLOW_UP,
  'resolve-conflict': FOLLOW_UP,
  polish: FOLLOW_UP,
};

// Optional fields accept null because strict structured output makes a model send every field.
export const findingSchema = z.object({
  id: z.string().nullish(),
  severity: z.enum(['blocking', 'minor']),
  title: z.string().min(1),
  body: z.string().default(''),
  path: z.string().nullish(),
  line: z.int().nullish(),
});
export type Finding = z.infer<typeof findingSchema>;

export const verdictSchema = z.object({
  finding: z.string(),
  verdict: z.enum(['fix', 'already-fixed', 'skip', 'irrelevant', 'conflicting', 'hallucination']),
  body: z.string().default(''),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const agentResultSchema = z.object({
  outcome: outcomeSchema,
  body: z.string().default(''),
  title: z.string().nullish(),
  /** Corrects the open pull request's title or description. */
  pull: z.object({ title: z.string().nullish(), body: z.string().nullish() }).nullish(),
  findings: z.array(findingSchema).nullish(),
  verdicts: z.array(verdictSchema).nullish(),
  issues: z
    .array(z.object({ title: z.string().min(1), body: z.string().default(''), after: z.array(z.int()).nullish() }))
    .nullish(),
});
export type AgentResult = z.infer<typeof agentResultSchema>;

export type CheckedResult = { result: AgentResult } | { problem: string };

/** Validates what an agent handed back. A problem is worded so that the agent, or a person, can correct it. */
export function checkAgentResult(stage: Stage, value: unknown): CheckedResult {
  const parsed = agentResultSchema.safeParse(value);
  if (!parsed.success) return { problem: `The result is not valid:\n${z.prettifyError(parsed.error)}` };
  const problem = stageProblem(stage, parsed.data);
  return problem ? { problem } : { result: parsed.data };
}

function stageProblem(stage: Stage, { outcome, body, findings, issues }: AgentResult): string | null {
  const allowed = OUTCOMES_BY_STAGE[stage];
  if (!allowed.includes(outcome)) return `The ${stage} stage cannot end in "${outcome}"; use ${allowed.join(', ')}.`;
  if (outcome === 'reviewed') return findings ? null : 'A review needs a "findings" list, even an empty one.';
  if (outcome === 'split') return issues?.length ? null : 'A split needs a list of "issues".';
  return outcome === 'changed' || body.trim() ? null : `The outcome "${outcome}" needs a "body".`;
}

export const usageSchema = z.object({
  /** Input tokens that were not read from a cache. */
  inputTokens: z.number().nonnegative(),
  cachedTokens: z.number().nonnegative(),
  outputTokens: z.number().nonnegative(),
  /** Null when the agent does not report a cost. */
  costUsd: z.number().nonnegative().nullable(),
});
export type Usage = z.infer<typeof usageSchema>;

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: null };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null && b.costUsd === null ? null : (a.costUsd ?? 0) + (b.costUsd ?? 0),
  };
}

export const failureSchema = z.object({
  kind: z.enum([
    'not-logged-in',
    'usage-limit',
    'overload',
    'stall',
    'timeout',
    'crash',
    'bad-result',
    /** The repository's `setup` command failed, or the worker lacks something the repository needs. */
    'setup',
    /** The repository's `check` still failed after the agent had its chances to fix it. */
    'check',
    /** The worker's own fault: git, the disk. */
    'worker',
  ]),
  /** One or two sentences that name the cause and, where there is one, the fix. */
  message: z.string(),
  /** The end of the failing command's output. */
  output: z.string().optional(),
  /** What the agent said of the work that failed. */
  note: z.string().optional(),
  /** For a usage limit whose end is known, in epoch milliseconds. */
  resetsAt: z.number().optional(),
});
export type Failure = z.infer<typeof failureSchema>;
