import { type Editing, ForgeError } from '@nightcrew/forge';
import { sameName } from '@nightcrew/protocol';
import { z } from 'zod';
import type { RepoRoutes } from './repo-routes.ts';
import { issueShape, labelNames } from './shapes.ts';

const milestoneShape = z.object({ number: z.number(), title: z.string() });
const withMilestone = z.object({ milestone: milestoneShape.nullable() });
const assigneeLogins = z
  .object({ assignees: z.array(z.object({ login: z.string() })).nullish() })
  .transform(({ assignees }) => assignees?.map(({ login }) => login) ?? []);

const STATES = {
  open: { state: 'open' },
  closed: { state: 'closed', state_reason: 'completed' },
  dropped: { state: 'closed', state_reason: 'not_planned' },
};

/** GitHub ignores some changes in silence, so replies are checked. */
export class GitHubEditing implements Editing {
  constructor(private readonly routes: RepoRoutes) {}

  async addLabels(number: number, labels: string[]): Promise<void> {
    await this.routes.write('POST /issues/{number}/labels', { number, labels }, labelNames);
  }

  async setTitle(number: number, title: string): Promise<void> {
    await this.routes.write('PATCH /issues/{number}', { number, title }, issueShape);
  }

  async setState(number: number, state: keyof typeof STATES): Promise<void> {
    await this.routes.write('PATCH /issues/{number}', { number, ...STATES[state] }, issueShape);
  }

  async setMilestone(number: number, title: string | null): Promise<void> {
    const known =
      title === null ? [] : await this.routes.list('/milestones', { state: 'all' }, z.array(milestoneShape));
    const milestone = known.find((candidate) => candidate.title === title)?.number ?? null;
    if (title !== null && milestone === null) throw refusal(`${this.routes.name} has no milestone called ${title}`);
    const after = await this.routes.write('PATCH /issues/{number}', { number, milestone }, withMilestone);
    if ((after.milestone?.number ?? null) !== milestone)
      throw refusal('GitHub ignored it: the token needs write access');
  }

  async assign(number: number, assignees: string[]): Promise<void> {
    const after = await this.routes.write('POST /issues/{number}/assignees', { number, assignees }, assigneeLogins);
    const left = assignees.filter((login) => !after.some((other) => sameName(login, other)));
    if (left.length > 0) throw refusal(`GitHub does not let ${left.join(', ')} be assigned here`);
  }

  async unassign(number: number, assignees: string[]): Promise<void> {
    const after = await this.routes.write('DELETE /issues/{number}/assignees', { number, assignees }, assigneeLogins);
    if (assignees.some((login) => after.some((other) => sameName(login, other))))
      throw refusal('GitHub ignored it: the token needs write access');
  }
}

function refusal(message: string): ForgeError {
  return new ForgeError('refused', message);
}
