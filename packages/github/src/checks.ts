import { type Check, type Checks, ForgeError } from '@nightcrew/forge';
import { z } from 'zod';
import type { RepoRoutes } from './repo-routes.ts';

const runSchema = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  app: z.object({ id: z.number(), slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable(), text: z.string().nullish() }),
});
type Run = z.infer<typeof runSchema>;

const runsShape = z.object({ check_runs: z.array(runSchema) }).transform((page) => page.check_runs);

const statusesShape = z
  .object({
    statuses: z.array(
      z.object({ id: z.number(), context: z.string(), state: z.string(), description: z.string().nullable() }),
    ),
  })
  .transform((page) => page.statuses);

const STATES: Record<string, Check['state']> = {
  success: 'green',
  neutral: 'green',
  skipped: 'green',
  failure: 'red',
  error: 'red',
  timed_out: 'red',
  startup_failure: 'red',
};

/** Reads both of GitHub's systems: check runs and commit statuses. */
export class GitHubChecks implements Checks {
  constructor(private readonly routes: RepoRoutes) {}

  async on(ref: string): Promise<Check[]> {
    const [runs, statuses] = await Promise.all([
      pendingIfUnreadable('check runs', this.#runs(ref)),
      pendingIfUnreadable('commit statuses', this.#statuses(ref)),
    ]);
    return [...runs, ...statuses];
  }

  async ifReadable(ref: string): Promise<Check[] | null> {
    try {
      return [...(await this.#runs(ref)), ...(await this.#statuses(ref))];
    } catch (error) {
      if (error instanceof ForgeError && error.details.status === 403 && !error.passing) return null;
      throw error;
    }
  }

  async log({ jobId }: Check): Promise<string | null> {
    if (jobId === null) return null;
    return this.routes.download('/actions/jobs/{jobId}/logs', { jobId }).catch((error: unknown) => {
      if (error instanceof ForgeError && error.kind !== 'throttled') return null;
      throw error;
    });
  }

  async #runs(ref: string): Promise<Check[]> {
    const runs = await this.routes.list('/commits/{ref}/check-runs', { ref }, runsShape);
    return runs
      .filter((run) => !runs.some((other) => replaces(other, run)))
      .map(({ id, name, status, conclusion, app, output }) => ({
        name,
        state: (status === 'completed' && STATES[conclusion ?? '']) || 'pending',
        summary: [output.title, output.summary, output.text].filter(Boolean).join('\n'),
        reportId: id,
        jobId: app?.slug === 'github-actions' ? id : null,
      }));
  }

  async #statuses(ref: string): Promise<Check[]> {
    const statuses = await this.routes.list('/commits/{ref}/status', { ref }, statusesShape);
    return statuses.map(({ id, context, state, description }) => ({
      name: context,
      state: STATES[state] ?? 'pending',
      summary: description ?? '',
      reportId: id,
      jobId: null,
    }));
  }
}

/** A re-run stays in its suite. Across suites a shared name may be two workflows' jobs, so only a cancelled one yields. */
function replaces(newer: Run, older: Run): boolean {
  if (newer.id <= older.id || newer.name !== older.name || newer.app?.id !== older.app?.id) return false;
  return newer.check_suite?.id === older.check_suite?.id || older.conclusion === 'cancelled';
}

/** Some tokens may not read checks. What cannot be seen must not pass for "no checks". */
async function pendingIfUnreadable(what: string, checks: Promise<Check[]>): Promise<Check[]> {
  try {
    return await checks;
  } catch (error) {
    if (!(error instanceof ForgeError) || error.passing) throw error;
    return [{ name: `${what}, which the token cannot read`, state: 'pending', summary: error.message, jobId: null }];
  }
}
