import type { Catalogue, Entry } from '@nightcrew/protocol';
import { type Facet, facetOf, groupBy } from '../facets.ts';
import { type FlowStep, stepReader } from '../flow.ts';
import type { View } from '../view.ts';

export interface Column {
  value: string | null;
  title: string;
  count: number;
  /** Its step, when the columns are flow labels. */
  step: FlowStep | null;
}

export interface Lane {
  /** Null for the only lane of a board without swimlanes. */
  repo: string | null;
  /** The cards of each column. */
  cells: Entry[][];
}

export interface Arrangement {
  columns: Column[];
  lanes: Lane[];
}

/** Most boards never use these, so they take no room while they are empty. */
const OCCASIONAL: (FlowStep | null)[] = ['pr', 'blocked', 'requester'];

/** An open pull request is not buried under a closed issue, nor kept out of a column that it has been put in. */
function goesUnder(pull: Entry, issue: Entry, columns: Facet): boolean {
  if (pull.state !== 'open') return true;
  return issue.state === 'open' && [null, columns.of(issue)].includes(columns.of(pull));
}

/** The pull requests to draw under each issue. */
export function pullsByIssue(entries: ReadonlyMap<string, Entry>, columns: Facet): Map<string, Entry[]> {
  const pulls = new Map<string, Entry[]>();
  for (const pull of entries.values()) {
    for (const key of pull.closes) {
      const issue = entries.get(key);
      if (issue?.kind !== 'issue' || !goesUnder(pull, issue, columns)) continue;
      pulls.set(key, [...(pulls.get(key) ?? []), pull]);
    }
  }
  return pulls;
}

/** Deals `shown` out in its order. A pull request has a card of its own only when no issue that is shown holds it. */
export function arrange(
  shown: Entry[],
  pulls: ReadonlyMap<string, Entry[]>,
  view: Pick<View, 'columns' | 'swimlanes'>,
  catalogue: Catalogue,
): Arrangement {
  const nested = new Set(shown.filter(({ key }) => pulls.has(key)).flatMap(({ key }) => pulls.get(key)));
  const cards = shown.filter((entry) => !nested.has(entry));
  const stepOf = view.columns === 'flow' ? stepReader(catalogue.labelNames) : () => null;
  const groups = groupBy(cards, facetOf(view.columns, catalogue));
  const kept = [...groups.slice(-1), ...groups.slice(0, -1)]
    .map((group) => ({ ...group, step: group.value === null ? null : stepOf(group.value) }))
    .filter(({ step, members }) => members.length > 0 || !OCCASIONAL.includes(step));
  const columns = kept.map(({ members, ...column }) => ({ ...column, count: members.length }));
  if (!view.swimlanes) return { columns, lanes: [{ repo: null, cells: kept.map(({ members }) => members) }] };

  const repos = groupBy(cards, facetOf('repo', catalogue)).filter(({ members }) => members.length > 0);
  const lanes = new Map(repos.map(({ value }) => [value, kept.map((): Entry[] => [])]));
  kept.forEach(({ members }, column) => {
    for (const card of members) lanes.get(card.repo)?.[column]?.push(card);
  });
  return { columns, lanes: Array.from(lanes, ([repo, cells]) => ({ repo, cells })) };
}

export interface Place {
  lane: number;
  column: number;
  row: number;
}

export function locate(lanes: Lane[], isWanted: (card: Entry) => boolean): Place | null {
  for (const [lane, { cells }] of lanes.entries()) {
    for (const [column, cards] of cells.entries()) {
      const row = cards.findIndex(isWanted);
      if (row >= 0) return { lane, column, row };
    }
  }
  return null;
}

export type Direction = 'up' | 'down' | 'left' | 'right';

/** The card that an arrow key leads to, past any empty cells. From nowhere, that is the first. */
export function neighbour(lanes: Lane[], from: Place | null, direction: Direction): Entry | undefined {
  if (!from) return lanes[0]?.cells.find((cards) => cards.length > 0)?.[0];
  const cells = lanes[from.lane]?.cells ?? [];
  if (direction === 'left' || direction === 'right') {
    const beyond = direction === 'left' ? cells.slice(0, from.column).reverse() : cells.slice(from.column + 1);
    const cards = beyond.find(({ length }) => length > 0);
    return cards?.[Math.min(from.row, cards.length - 1)];
  }
  const column = lanes.flatMap((lane) => lane.cells[from.column] ?? []);
  const at = column.indexOf(cells[from.column]?.[from.row] as Entry);
  return column[at + (direction === 'down' ? 1 : -1)];
}
