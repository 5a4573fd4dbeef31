import { z } from 'zod';
import { project } from './backlog.ts';
import { repoName } from './values.ts';

export const sourcesSchema = z.strictObject({
  repos: z.array(repoName).default([]).describe('Repositories to show on the board, which no agent works on.'),
  projects: z.array(project).default([]).describe('Projects to show on the board: each a URL, or `owner/number`.'),
  closedDays: z
    .int()
    .min(0)
    .max(365)
    .default(14)
    .describe('How long something stays on the board once it is closed. Of a repository, the latest 1,000 stay.'),
});
