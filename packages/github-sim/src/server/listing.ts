import type { Authored } from '../model/state.ts';
import type { Call } from './call.ts';
import { invalid, ok, Refusal, type Reply } from './reply.ts';

function positive(value: string | null, fallback: number): number {
  const number = Math.trunc(Number(value));
  return number > 0 ? number : fallback;
}

function pageSize({ query }: Call): number {
  return Math.min(positive(query.get('per_page'), 30), 100);
}

/** One page of `rows`, with the `Link` header that leads to the others. */
export function paged<T>(call: Call, rows: T[], view: (row: T) => unknown): Reply & { body: unknown[] } {
  const size = pageSize(call);
  const page = positive(call.query.get('page'), 1);
  const last = Math.max(1, Math.ceil(rows.length / size));
  const targets = {
    ...(page > 1 && { prev: page - 1 }),
    ...(page < last && { next: page + 1, last }),
    ...(page > 1 && { first: 1 }),
  };
  const links = Object.entries(targets).map(([rel, target]) => {
    const query = new URLSearchParams(call.query);
    query.set('page', String(target));
    return `<${call.site.api}${call.path}?${query}>; rel="${rel}"`;
  });
  return {
    status: 200,
    headers: links.length > 0 ? { link: links.join(', ') } : {},
    body: rows.slice((page - 1) * size, page * size).map((row) => view(row)),
  };
}

const FIRST_REFUSED_PAGE = 100;

/** As `paged`, for `rows` in the order of `chronological`. Past the first 99 pages it needs the `Link` header's cursor. */
export function cursorPaged<T extends Authored>(call: Call, rows: T[], view: (row: T) => unknown): Reply {
  const query = new URLSearchParams(call.query);
  const [page, size, after] = [positive(query.get('page'), 1), pageSize(call), query.get('after')];
  if (page >= FIRST_REFUSED_PAGE && !after) {
    const advice = 'please use cursor based pagination (after/before)';
    throw new Refusal(422, `Pagination with the page parameter is not supported for large datasets, ${advice}`);
  }
  const placeOf = (row: T): string => `${row[sortKey(call)]} ${row.id}`;
  const isAfter = (row: T, place: string): boolean =>
    query.get('direction') === 'asc' ? placeOf(row) > place : placeOf(row) < place;
  const rest = after ? rows.filter((row) => isAfter(row, atob(after))) : rows.slice((page - 1) * size);
  const body = rest.slice(0, size).map((row) => view(row));
  if (rest.length <= size) return ok(body);
  query.set('after', btoa(placeOf(rest[size - 1] as T)));
  query.set('page', String(page + 1));
  return { ...ok(body), headers: { link: `<${call.site.api}${call.path}?${query}>; rel="next"` } };
}

function sortKey({ query }: Call): 'updatedAt' | 'createdAt' {
  return query.get('sort')?.startsWith('updated') ? 'updatedAt' : 'createdAt';
}

/** Applies `since`, `sort` and `direction`. */
export function chronological<T extends Authored>(call: Call, rows: T[], direction: 'asc' | 'desc'): T[] {
  const { query } = call;
  const since = Date.parse(query.get('since') ?? '1970');
  if (Number.isNaN(since)) throw invalid('Issue', { code: 'invalid', field: 'since' });
  const key = sortKey(call);
  const sorted = rows
    .filter((row) => Date.parse(row.updatedAt) >= since)
    .sort((one, other) => Date.parse(one[key]) - Date.parse(other[key]) || one.id - other.id);
  return (query.get('direction') ?? direction) === 'desc' ? sorted.reverse() : sorted;
}

export function inState<T extends { state: string }>({ query }: Call, rows: T[]): T[] {
  const state = query.get('state') ?? 'open';
  if (!['open', 'closed', 'all'].includes(state)) throw invalid('Issue', { code: 'invalid', field: 'state' });
  return rows.filter((row) => state === 'all' || row.state === state);
}
