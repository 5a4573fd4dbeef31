import { z } from 'zod';
import { projectUrl } from '../graphql/project-nodes.ts';
import type { Field } from '../model/state.ts';
import { nextId, timestamp } from '../model/world.ts';
import { byId, parse, type Routes, signedIn } from '../server/call.ts';
import { created, found } from '../server/reply.ts';
import { nodeId, userView } from '../views/accounts.ts';

const fieldIds = z.array(z.int()).default([]);
const newView = z.object({
  name: z.string().min(1),
  layout: z.enum(['table', 'board', 'roadmap']),
  filter: z.string().nullable().default(null),
  visible_fields: fieldIds,
  group_by: fieldIds,
  vertical_group_by: fieldIds,
  sort_by: z.array(z.tuple([z.int(), z.enum(['asc', 'desc'])])).default([]),
});

// GraphQL reads a view's grouping and order, but only REST sets them.
export const projectViewRoutes: Routes = {
  'POST /users/{user_id}/projectsV2/{project_number}/views': (call) => {
    const { user } = signedIn(call);
    const [ownerId, number] = [call.param('user_id'), call.param('project_number')].map(Number);
    const project = found(call.world.projects.find((one) => one.owner.id === ownerId && one.number === number));
    const input = parse(call.json, 'ProjectView', newView);
    const field = (id: number): Field => byId(project.fields, id);
    const viewNumber = project.views.push({
      name: input.name,
      layout: input.layout,
      filter: input.filter,
      fields: input.visible_fields.map(field),
      groupBy: input.group_by.map(field),
      verticalGroupBy: input.vertical_group_by.map(field),
      sortBy: input.sort_by.map(([id, direction]) => ({ field: field(id), direction })),
    });
    const id = nextId(call.world);
    return created({
      ...input,
      id,
      number: viewNumber,
      node_id: nodeId('PVTV', id),
      project_url: `${call.site.api}/users/${project.owner.login}/projectsV2/${number}`,
      html_url: `${projectUrl(call, project)}/views/${viewNumber}`,
      creator: userView(call.site, user),
      created_at: timestamp(),
      updated_at: timestamp(),
    });
  },
};
