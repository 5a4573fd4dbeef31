import type { ProjectField, ProjectView } from '@nightcrew/protocol';
import { COLUMN_FIELDS, DEFAULT_VIEW, FIELDS, type Field, GROUPS, type View } from '../backlog/view.ts';
import { filterEntries } from '../search/filter.ts';
import { parseQuery, quoted } from '../search/parse.ts';
import { QUALIFIERS, type Scope } from '../search/qualifiers.ts';

export interface Converted {
  view: View;
  /** What could not be carried over, a sentence each. */
  lost: string[];
}

const BY_TYPE: Record<string, Field | 'title'> = {
  TITLE: 'title',
  ASSIGNEES: 'assignees',
  LABELS: 'labels',
  MILESTONE: 'milestone',
  REPOSITORY: 'repo',
  ITERATION: 'iteration',
  SUB_ISSUES_PROGRESS: 'progress',
  CREATED: 'created',
  UPDATED: 'updated',
};

function ours({ name, type }: ProjectField): Field | 'title' | undefined {
  return type === 'SINGLE_SELECT' && name.toLowerCase() === 'status' ? 'status' : BY_TYPE[type];
}

/** The nearest thing to one of a Project's views. */
export function convertView(theirs: ProjectView, project: string, scope: Scope): Converted {
  const { layout, groupBy, columnsBy, sortBy, fields } = theirs;
  const { query, lost } = convertFilter(theirs, scope);
  function among<Choice>(
    choices: readonly Choice[],
    field: ProjectField | null | undefined,
    use: string,
  ): Choice | undefined {
    const choice = field ? choices.find((one) => one === ours(field)) : undefined;
    if (field && !choice) lost.push(`${use} ${field.name}.`);
    return choice;
  }

  const view: View = { ...DEFAULT_VIEW, query: `project:${quoted(project)} ${query}`.trim() };
  if (layout === 'board') {
    view.columns = among(COLUMN_FIELDS, columnsBy, 'Columns by') ?? 'status';
    view.swimlanes = among(['repo'], groupBy, 'Swimlanes by') !== undefined;
  } else {
    if (layout === 'roadmap') lost.push('The roadmap layout. It becomes a table.');
    view.layout = 'table';
    view.group = among(GROUPS, groupBy, 'Groups by') ?? 'none';
    const shown = fields.map((field) => among(['title', ...FIELDS], field, 'The column'));
    view.fields = FIELDS.filter((field) => shown.includes(field));
  }
  const [first, ...others] = sortBy;
  const by = among(['title', ...FIELDS] as const, first?.field, 'Sorting by');
  if (by) view.sort = { by, descending: first?.direction === 'desc' };
  return { view, lost: [...lost, ...others.map(({ field }) => `Further sorting by ${field.name}.`)] };
}

function convertFilter(
  { filter, fields, groupBy, columnsBy, sortBy }: ProjectView,
  scope: Scope,
): { query: string; lost: string[] } {
  // GitHub's filters call a field by its own name, such as "sprint".
  const iteration = [...fields, groupBy, columnsBy, ...sortBy.map(({ field }) => field)]
    .find((field) => field?.type === 'ITERATION')
    ?.name.toLowerCase()
    .replaceAll(' ', '-');
  const lost: string[] = [];
  const terms = parseQuery(filter).flatMap(({ start, end, negated, qualifier, values }) => {
    const typed = filter.slice(start, end);
    const renamed = (name: string): string => (name.toLowerCase() === iteration ? 'iteration' : name);
    const name = qualifier && renamed(qualifier);
    if (name && !QUALIFIERS.has(name)) {
      lost.push(`The filter ${typed}.`);
      return [];
    }
    const named = name === 'no' || name === 'has' ? values.map(renamed) : values;
    const term = name ? `${negated ? '-' : ''}${name}:${named.map(quoted).join(',')}` : typed;
    const ignored = filterEntries(term, scope).doubts.filter((doubt) => doubt.ignored);
    lost.push(...ignored.map(({ text, reason }) => `The filter ${text}. ${reason}`));
    return [term];
  });
  return { query: terms.join(' '), lost };
}

/** `wanted`, with a number after it if it is taken. */
export function freeName(wanted: string, taken: string[]): string {
  const base = wanted.trim().slice(0, 90) || 'View';
  let name = base;
  for (let nth = 2; taken.includes(name); nth++) name = `${base} ${nth}`;
  return name;
}
