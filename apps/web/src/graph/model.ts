import type { Entry } from '@nightcrew/protocol';

/** Past this, nobody can read the graph, and laying it out takes seconds. */
export const MOST_NODES = 300;
export const MOST_ARROWS = 600;

export interface GraphNode {
  key: string;
  /** The node whose box it is drawn in. */
  box: string | null;
}

export interface Arrow {
  from: string;
  to: string;
  /** Part of a ring of blockers, none of which can ever start. */
  cyclic: boolean;
}

/** Nodes that are linked to each other and to no others. */
export interface Cluster {
  nodes: GraphNode[];
  arrows: Arrow[];
}

export interface Graph {
  clusters: Cluster[];
  /** How many matching entries have no link, whether or not they are drawn. */
  unlinked: number;
  /** How many nodes and arrows are past the limits. */
  cut: { nodes: number; arrows: number };
}

type Entries = ReadonlyMap<string, Entry>;
type Next = (key: string) => Iterable<string>;

const byKey = new Intl.Collator('en', { numeric: true }).compare;

/** Nearest first, beginning with `start` itself. */
function reachable(start: string, next: Next): Set<string> {
  const seen = new Set([start]);
  for (const key of seen) for (const other of next(key)) seen.add(other);
  return seen;
}

function linksOf(all: Entries): Map<string, Set<string>> {
  const links = new Map<string, Set<string>>();
  const link = (a: string, b: string): unknown => links.set(a, (links.get(a) ?? new Set<string>()).add(b));
  for (const { key, parent, blockedBy } of all.values()) {
    for (const other of parent ? [parent, ...blockedBy] : blockedBy) {
      link(key, other);
      link(other, key);
    }
  }
  return links;
}

/** The matching entries, with what they link to directly and the boxes that they are in. */
export function graphOf(matching: readonly Entry[], all: Entries, withUnlinked: boolean): Graph {
  const links = linksOf(all);
  const parentOf: Next = (key) => [all.get(key)?.parent ?? key];
  const seeds = matching.filter(({ key }) => withUnlinked || links.has(key));
  const wanted = new Set(seeds.flatMap(({ key }) => [...reachable(key, parentOf), ...(links.get(key) ?? [])]));
  const total = wanted.size;

  // What is running, and then what is open, has the first claim on the room.
  const urgency = ({ key, work, state }: Entry): number =>
    (links.has(key) ? 4 : 0) + (work?.running.length ? 2 : 0) + (state === 'open' ? 1 : 0);
  const groups: string[][] = [];
  let room = MOST_NODES;
  for (const { key } of seeds.sort((a, b) => urgency(b) - urgency(a) || byKey(b.key, a.key))) {
    if (room === 0 || !wanted.has(key)) continue;
    const group = [...reachable(key, (at) => [...(links.get(at) ?? [])].filter((other) => wanted.has(other)))];
    for (const member of group) wanted.delete(member);
    groups.push(group.slice(0, room).sort(byKey));
    room -= Math.min(room, group.length);
  }

  // The order on the page does not depend on states, or it would shuffle as work starts and ends.
  groups.sort((a, b) => b.length - a.length || byKey(a[0] ?? '', b[0] ?? ''));
  const clusters = groups.map((keys) => clusterOf(keys, all));
  let spare = MOST_ARROWS;
  for (const cluster of clusters) {
    const wanted = cluster.arrows.length;
    cluster.arrows = cluster.arrows.slice(0, Math.max(0, spare));
    spare -= wanted;
  }
  return {
    clusters,
    unlinked: matching.filter(({ key }) => !links.has(key)).length,
    cut: { nodes: total - (MOST_NODES - room), arrows: Math.max(0, -spare) },
  };
}

function clusterOf(keys: string[], all: Entries): Cluster {
  const drawn = new Set(keys);
  const boxes = new Map<string, string>();
  // Boxes cannot hold each other, so the link that would close a ring of parents is left out.
  for (const key of keys.toReversed()) {
    const parent = all.get(key)?.parent;
    if (!parent || !drawn.has(parent)) continue;
    if (!reachable(parent, (at) => [boxes.get(at) ?? at]).has(key)) boxes.set(key, parent);
  }
  const blockersOf = (key: string): string[] => all.get(key)?.blockedBy.filter((other) => drawn.has(other)) ?? [];
  // What is closed blocks nothing, and so breaks a ring.
  const isOpen = (key: string): boolean => all.get(key)?.state === 'open';
  const upstream = new Map(
    keys.filter(isOpen).map((key) => [key, reachable(key, (at) => blockersOf(at).filter(isOpen))]),
  );
  return {
    nodes: keys.map((key) => ({ key, box: boxes.get(key) ?? null })),
    arrows: keys.flatMap((to) =>
      [...new Set(blockersOf(to))]
        .sort(byKey)
        .map((from) => ({ from, to, cyclic: Boolean(upstream.get(from)?.has(to)) })),
    ),
  };
}

/** Whether an entry is among its own ancestors. */
export function isInRingOfParents(key: string, all: Entries): boolean {
  const parent = all.get(key)?.parent;
  return Boolean(parent && reachable(parent, (at) => [all.get(at)?.parent ?? at]).has(key));
}
