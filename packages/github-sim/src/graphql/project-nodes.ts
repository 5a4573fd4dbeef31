import type { Field, Option, Project, ProjectItem, SavedView, User } from '../model/state.ts';
import { type Call, signedIn } from '../server/call.ts';
import { nodeId, type View } from '../views/accounts.ts';
import { connection, issueNode, refuse, unresolved } from './nodes.ts';

export function withId<T extends { id: number }>(rows: T[], kind: string, id: string): T {
  return rows.find((row) => nodeId(kind, row.id) === id) ?? unresolved(id);
}

function isOver({ startDate = '', duration = 0 }: Option): boolean {
  return Date.parse(startDate) + duration * 86_400_000 <= Date.now();
}

export function fieldNode({ id, name, dataType, options }: Field): View {
  const common = { id: nodeId('PVTF', id), databaseId: id, name, dataType };
  if (dataType === 'SINGLE_SELECT') return { __typename: 'ProjectV2SingleSelectField', ...common, options };
  if (dataType !== 'ITERATION') return { __typename: 'ProjectV2Field', ...common };
  const all = options.map((option) => ({ ...option, title: option.name }));
  const configuration = {
    iterations: all.filter((one) => !isOver(one)),
    completedIterations: all.filter(isOver).reverse(),
  };
  return { __typename: 'ProjectV2IterationField', ...common, configuration };
}

export function itemNode(call: Call, { id, issue, values }: ProjectItem): View {
  return {
    __typename: 'ProjectV2Item',
    id: nodeId('PVTI', id),
    isArchived: false,
    content: issueNode(call, issue),
    fieldValueByName({ name }: { name: string }): View | undefined {
      const [field, option] = [...values].find(([candidate]) => candidate.name === name) ?? [];
      if (!option) return undefined;
      return field?.dataType === 'ITERATION'
        ? { __typename: 'ProjectV2ItemFieldIterationValue', ...option, iterationId: option.id, title: option.name }
        : { __typename: 'ProjectV2ItemFieldSingleSelectValue', optionId: option.id, name: option.name };
    },
  };
}

function viewNode(view: SavedView, number: number): View {
  return {
    number,
    name: view.name,
    layout: `${view.layout.toUpperCase()}_LAYOUT`,
    filter: view.filter,
    fields: connection(view.fields, fieldNode),
    groupByFields: connection(view.groupBy, fieldNode),
    verticalGroupByFields: connection(view.verticalGroupBy, fieldNode),
    sortByFields: connection(view.sortBy, ({ field, direction }) => ({
      field: fieldNode(field),
      direction: direction.toUpperCase(),
    })),
  };
}

export function projectUrl({ site }: Call, { owner, number }: Project): string {
  return `${site.web}/users/${owner.login}/projects/${number}`;
}

export function projectNode(call: Call, project: Project): View {
  const { id, number, title, fields, items, views } = project;
  return {
    __typename: 'ProjectV2',
    id: nodeId('PVT', id),
    number,
    title,
    url: projectUrl(call, project),
    fields: connection(fields, fieldNode),
    items: connection(items, (item) => itemNode(call, item)),
    views: connection(views, (view) => viewNode(view, views.indexOf(view) + 1)),
  };
}

/** Every Project, to a token that has the scope. */
export function projectsOf(call: Call): Project[] {
  if (!call.world.loginsWithoutProjectScope.has(signedIn(call).user.login.toLowerCase())) return call.world.projects;
  return refuse(
    'INSUFFICIENT_SCOPES',
    "Your token has not been granted the required scopes to execute this query. It requires one of the following scopes: ['read:project'].",
  );
}

/** The Project or the item with this id. Undefined for an id of another kind. */
export function projectPart(call: Call, id: string): View | undefined {
  if (id.startsWith('PVT_')) return projectNode(call, withId(projectsOf(call), 'PVT', id));
  if (!id.startsWith('PVTI_')) return undefined;
  const items = projectsOf(call).flatMap((project) => project.items);
  return itemNode(call, withId(items, 'PVTI', id));
}

export function ownerNode(call: Call, owner: User): View {
  return {
    __typename: 'User',
    id: nodeId('U', owner.id),
    login: owner.login,
    projectV2({ number }: { number: number }): View {
      const project = projectsOf(call).find((candidate) => candidate.owner === owner && candidate.number === number);
      if (project) return projectNode(call, project);
      return refuse('NOT_FOUND', `Could not resolve to a ProjectV2 with the number ${number}.`);
    },
  };
}
