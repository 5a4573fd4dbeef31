import Elk from 'elkjs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut } from './layout.ts';
import { graphOf, isInRingOfParents, MOST_ARROWS, MOST_NODES } from './model.ts';

const entry = (key, more = {}) => ({ key, state: 'open', parent: null, blockedBy: [], work: null, ...more });
const keysOf = ({ clusters }) => clusters.map(({ nodes }) => nodes.map(({ key }) => key));
function draw(entries, { matches = (_entry) => true, withUnlinked = false } = {}) {
  return graphOf(entries.filter(matches), new Map(entries.map((one) => [one.key, one])), withUnlinked);
}

test('a match is drawn with its neighbours and its boxes, and what has no link only when asked for', () => {
  const entries = [
    entry('epic'),
    entry('story', { parent: 'epic' }),
    entry('task', { parent: 'story', blockedBy: ['outside'] }),
    entry('next', { blockedBy: ['task'] }),
    entry('far', { blockedBy: ['next'] }),
    entry('alone'),
  ];
  const matches = ({ key }) => key === 'task' || key === 'alone';
  expect(keysOf(draw(entries, { matches }))).toEqual([['epic', 'next', 'outside', 'story', 'task']]);
  expect(draw(entries, { matches }).unlinked).toBe(1);
  expect(keysOf(draw(entries, { matches, withUnlinked: true }))[1]).toEqual(['alone']);
});

test('only the arrows of a ring are cyclic, and a ring of parents is opened', () => {
  const [{ nodes, arrows }] = draw([
    entry('a', { blockedBy: ['b'], parent: 'b' }),
    entry('b', { blockedBy: ['a'], parent: 'a' }),
    entry('c', { blockedBy: ['b'] }),
  ]).clusters;
  expect(arrows.map(({ from, to, cyclic }) => `${from}${to} ${cyclic}`)).toEqual(['ba true', 'ab true', 'bc false']);
  expect(nodes.map(({ box }) => box)).toEqual([null, 'a', null]);
});

test('a closed blocker breaks a ring, and what hangs from a ring of parents is not in it', () => {
  const entries = [
    entry('a', { blockedBy: ['b'], parent: 'b' }),
    entry('b', { blockedBy: ['c'], parent: 'a' }),
    entry('c', { blockedBy: ['a'], parent: 'a', state: 'closed' }),
  ];
  expect(draw(entries).clusters[0].arrows.map(({ cyclic }) => cyclic)).toEqual([false, false, false]);
  const all = new Map(entries.map((one) => [one.key, one]));
  expect(entries.map(({ key }) => isInRingOfParents(key, all))).toEqual([true, true, false]);
});

test('past the limits, running work is kept and the rest is counted', () => {
  const pairs = Array.from({ length: 1000 }, (_, n) => entry(`#${n}`, { blockedBy: [`outside#${n}`] }));
  pairs[3].work = { running: [{}] };
  expect(keysOf(draw(pairs)).flat()).toContain('#3');
  expect(draw(pairs).cut).toEqual({ nodes: 2000 - MOST_NODES, arrows: 0 });
  const keys = Array.from({ length: 40 }, (_, n) => `#${n}`);
  expect(draw(keys.map((key) => entry(key, { blockedBy: keys }))).cut).toEqual({
    nodes: 0,
    arrows: 1600 - MOST_ARROWS,
  });
});

test('whatever the links, boxes hold their sub-issues, nothing overlaps and arrows join their ends', async () => {
  const elk = new Elk();
  const key = fc.nat(9).map(String);
  const links = fc.record({ parent: fc.option(key, { freq: 2 }), blockedBy: fc.array(key, { maxLength: 2 }) });
  const holds = (box, { x, y, width = 0, height = 0 }, slack = 1) =>
    x >= box.x - slack &&
    y >= box.y - slack &&
    x + width <= box.x + box.width + slack &&
    y + height <= box.y + box.height + slack;
  const apart = (a, b) => a.x + a.width <= b.x || a.y + a.height <= b.y;
  const property = fc.asyncProperty(fc.array(links, { maxLength: 9 }), async (given) => {
    const { clusters } = draw(given.map((more, n) => entry(String(n), more)));
    const { nodes, routes } = await layOut(elk, clusters, 1.6);
    const at = Object.fromEntries(nodes.map((node) => [node.key, node]));
    expect(nodes).toHaveLength(keysOf({ clusters }).flat().length);
    for (const node of nodes) {
      if (node.box) expect(holds(at[node.box], node)).toBe(true);
      const siblings = nodes.filter((other) => other !== node && other.box === node.box);
      expect(siblings.every((other) => apart(node, other) || apart(other, node))).toBe(true);
    }
    for (const { from, to, points } of routes) {
      expect([holds(at[from], points[0]), holds(at[to], points.at(-1))]).toEqual([true, true]);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});
