import { expect, test } from 'vitest';
import { convertView, freeName } from './convert.ts';

const field = (name, type = name.toUpperCase()) => ({ name, type });
const [STATUS, SIZE, SPRINT] = [
  field('Status', 'SINGLE_SELECT'),
  field('Size', 'SINGLE_SELECT'),
  field('Team sprint', 'ITERATION'),
];
const project = {
  name: 'acme/1',
  statuses: ['In progress'],
  iterations: [{ title: 'S1', startsOn: '2026-03-01', days: 14 }],
};
const scope = { entries: [], catalogue: { projects: [project] }, now: new Date(2026, 2, 9) };
const convert = (view) =>
  convertView({ filter: '', groupBy: null, columnsBy: null, sortBy: [], fields: [], ...view }, 'acme/1', scope);

test('a board keeps its filter, columns, swimlanes and order', () => {
  const filter = 'team-sprint:@current -status:"In progress" has:team-sprint cart';
  const sortBy = [{ field: field('Title'), direction: 'desc' }];
  expect(convert({ layout: 'board', filter, columnsBy: SPRINT, groupBy: field('Repository'), sortBy })).toMatchObject({
    lost: [],
    view: {
      layout: 'board',
      query: 'project:acme/1 iteration:@current -status:"In progress" has:iteration cart',
      columns: 'iteration',
      swimlanes: true,
      sort: { by: 'title', descending: true },
    },
  });
});

test('all that cannot be carried over is listed', () => {
  const sortBy = [SIZE, STATUS].map((by) => ({ field: by, direction: 'asc' }));
  const fields = [field('Title'), SIZE, STATUS];
  const { view, lost } = convert({
    layout: 'roadmap',
    filter: 'size:L status:Gone is:locked',
    groupBy: SIZE,
    sortBy,
    fields,
  });
  expect(view).toMatchObject({
    layout: 'table',
    query: 'project:acme/1 status:Gone is:locked',
    group: 'none',
    fields: ['status'],
  });
  expect(lost).toEqual([
    'The filter size:L.',
    'The filter is:locked. No state is called locked.',
    'The roadmap layout. It becomes a table.',
    'Groups by Size.',
    'The column Size.',
    'Sorting by Size.',
    'Further sorting by Status.',
  ]);
});

test('an import never takes the name of a saved view', () => {
  expect(freeName('Bugs', ['Bugs', 'Bugs 2'])).toBe('Bugs 3');
});
