import { configSchema } from '@nightcrew/protocol';
import { describe, expect, test } from 'vitest';
import { arrange, locate, neighbour, pullsByIssue } from './board/arrange.ts';
import { planMove } from './board/moves.ts';
import { facetOf } from './facets.ts';
import { sortEntries } from './sort.ts';
import { nest, tableLines } from './table/lines.ts';

const sprint = (title, startsOn) => ({ title, startsOn, days: 14 });
const catalogue = {
  labelNames: configSchema.parse({}).labels,
  repos: [
    {
      name: 'a/shop',
      mode: 'agents',
      milestones: [
        { title: 'Someday', dueOn: null },
        { title: 'v2', dueOn: '2030-02-01' },
      ],
    },
    { name: 'a/docs', mode: 'view', milestones: [{ title: 'v1', dueOn: '2030-01-01' }] },
  ],
  projects: [
    { name: 'a/1', statuses: ['Todo', 'Doing'], iterations: [sprint('S2', '2030-01-15')] },
    { name: 'a/2', statuses: ['Todo', 'Parked'], iterations: [sprint('S1', '2030-01-01')] },
  ],
};

function entry(number, rest = {}) {
  const repo = rest.repo ?? 'a/shop';
  const blank = { labels: [], projects: [], closes: [], parent: null, milestone: null, createdAt: '2030-01-01' };
  return { key: `${repo}#${number}`, repo, number, kind: 'issue', state: 'open', ...blank, ...rest };
}
const pull = (number, issue, rest) => entry(number, { kind: 'pull', closes: [`a/shop#${issue}`], ...rest });
const place = (project, status = null) => ({ project, status, iteration: null });
const numbers = (entries) => entries.map(({ number }) => number);

function boardOf(all, { shown = all, columns = 'flow', swimlanes = false } = {}) {
  const pulls = pullsByIssue(new Map(all.map((one) => [one.key, one])), facetOf(columns, catalogue));
  return arrange(shown, pulls, { columns, swimlanes }, catalogue);
}
function filled({ columns, lanes }, lane = 0) {
  const cells = columns.map(({ title }, index) => [title, numbers(lanes[lane].cells[index])]);
  return Object.fromEntries(cells.filter(([, cards]) => cards.length > 0));
}

describe('the board', () => {
  test('reads flow labels in any case and with a role, and counts what is closed as done', () => {
    const entries = [
      entry(1, { labels: ['bug'] }),
      entry(2, { labels: ['Pending/Agent/tester'] }),
      entry(3, { labels: ['pending/human/kim', 'bug'] }),
      entry(4, { labels: ['pending/agent'], state: 'dropped' }),
      entry(5, { labels: ['pending/blocked'] }),
    ];
    const board = boardOf(entries);
    expect(filled(board)).toEqual({
      Backlog: [1],
      'pending/agent': [2],
      'pending/human': [3],
      'pending/blocked': [5],
      Done: [4],
    });
    expect(board.columns.map(({ step }) => step)).toEqual([
      null,
      'agent',
      'doing',
      'review',
      'human',
      'blocked',
      'done',
    ]);
  });

  test('orders columns by date across sources, and keeps a value that no source offers', () => {
    const titles = (columns) =>
      boardOf([entry(1, { milestone: 'Old' })], { columns }).columns.map(({ title }) => title);
    expect(titles('milestone')).toEqual(['No milestone', 'v1', 'v2', 'Someday', 'Old']);
    expect(titles('iteration')).toEqual(['No iteration', 'S1', 'S2']);
    expect(titles('status')).toEqual(['No status', 'Todo', 'Doing', 'Parked']);
  });

  test('gives a pull request a card only when no issue in sight holds it', () => {
    const all = [
      entry(1),
      pull(2, 1),
      entry(3, { state: 'closed' }),
      pull(4, 3),
      pull(5, 3, { state: 'merged' }),
      pull(6, 99),
    ];
    expect(filled(boardOf(all))).toEqual({ Backlog: [1, 4, 6], Done: [3] });
    expect(filled(boardOf(all, { shown: [all[1]] }))).toEqual({ Backlog: [2] });
  });

  test('shows and counts an open pull request in its own column, when that is not its issue’s', () => {
    const at = (label, rest) => ({ labels: [label], ...rest });
    const board = boardOf([
      entry(1, at('pending/PR')),
      pull(2, 1, at('pending/human')),
      entry(3, at('pending/PR')),
      pull(4, 3, at('pending/review')),
      entry(5, at('pending/human')),
      pull(6, 5, at('pending/human')),
      pull(7, 5, at('pending/human', { state: 'closed' })),
    ]);
    expect(filled(board)).toEqual({ 'pending/review': [4], 'pending/human': [2, 5], 'pending/PR': [1, 3] });
    expect(board.columns.find(({ step }) => step === 'human').count).toBe(2);
    const planned = [entry(1, { milestone: 'Someday' }), pull(2, 1, { milestone: 'v2' }), pull(3, 1)];
    expect(filled(boardOf(planned, { columns: 'milestone' }))).toEqual({ v2: [2], Someday: [1] });
  });

  test('has a lane for each repository with cards, which the arrow keys cross', () => {
    const human = { labels: ['pending/human'] };
    const board = boardOf([entry(1, { repo: 'a/docs' }), entry(2), entry(3), entry(4, human)], { swimlanes: true });
    expect([filled(board, 0), filled(board, 1)]).toEqual([{ Backlog: [2, 3], 'pending/human': [4] }, { Backlog: [1] }]);
    const from = (number, to) =>
      neighbour(
        board.lanes,
        locate(board.lanes, (card) => card.number === number),
        to,
      )?.number;
    expect([from(0, 'down'), from(3, 'down'), from(1, 'up'), from(3, 'right'), from(4, 'left')]).toEqual([
      2, 1, 3, 4, 2,
    ]);
    expect([from(2, 'up'), from(1, 'down'), from(4, 'right')]).toEqual([undefined, undefined, undefined]);
  });
});

describe('a move', () => {
  const move = (card, field, value, step = null) => planMove(card, field, { value, step }, catalogue);

  test("is refused for the controller's columns, a closed item and another repository's milestone", () => {
    expect(move(entry(1), 'flow', 'pending/agent', 'agent')).toEqual({
      edit: { kind: 'flow', label: 'pending/agent' },
    });
    expect(move(entry(1), 'flow', 'doing/agent', 'doing').refusal).toMatch('Nightcrew sets this');
    expect(move(entry(1, { state: 'closed' }), 'flow', null).refusal).toMatch('Reopen');
    expect(move(entry(1), 'milestone', 'v1').refusal).toBe('a/shop has no such milestone.');
  });

  const running = entry(1, { labels: ['doing/agent'], work: { running: [{ stage: 'build' }], need: null } });

  test.each([
    ['agent', 'No agent works on a/docs', entry(1, { repo: 'a/docs' })],
    ['review', 'No agent works on a/docs', pull(2, 1, { repo: 'a/docs' })],
    ['agent', 'already at work', running],
    ['review', 'already at work', running],
    ['agent', 'held back', entry(1, { work: { running: [], need: 'held', retry: 'publish' } })],
    ['agent', 'held back', entry(1, { work: { running: [], need: 'failure', retry: 'approve-secrets' } })],
    ['review', 'no design or change', entry(1)],
  ])('to pending/%s is refused when it would start no such work: %s', (step, reason, card) => {
    expect(move(card, 'flow', `pending/${step}`, step).refusal).toMatch(reason);
  });

  test('says when it stops an agent', () => {
    expect(move(running, 'flow', null)).toEqual({
      edit: { kind: 'flow', label: null },
      caveat: 'This stops its agent.',
    });
    expect(move(running, 'flow', 'pending/human', 'human').caveat).toBe('This stops its agent.');
    expect(move(entry(1, { repo: 'a/docs' }), 'flow', 'pending/human', 'human')).toEqual({
      edit: { kind: 'flow', label: 'pending/human' },
    });
  });

  test('changes the Project whose value the board shows, or joins one that has the value', () => {
    const inBoth = entry(1, { projects: [place('a/1', 'Doing'), place('a/2', 'Parked')] });
    expect(move(inBoth, 'status', 'Todo').edit).toEqual({ kind: 'status', project: 'a/1', value: 'Todo' });
    expect(move(inBoth, 'status', 'Parked').refusal).toBe('Its Project has no such status.');
    expect(move(inBoth, 'status', null)).toEqual({
      edit: { kind: 'status', project: 'a/1', value: null },
      caveat: 'Only in a/1: it then shows under Parked, from a/2.',
    });
    expect(move(entry(2), 'iteration', 'S1').edit).toEqual({ kind: 'iteration', project: 'a/2', value: 'S1' });
  });
});

describe('the table', () => {
  const child = (number, parent, rest) => entry(number, { parent: `a/shop#${parent}`, ...rest });
  const outline = (lines) =>
    lines.map((line) => (line.entry ? '-'.repeat(line.depth) + line.entry.number : line.title));

  test('nests sub-issues and pull requests, and hides what is folded', () => {
    const entries = [child(3, 2), entry(1), child(2, 1), pull(4, 3), child(5, 99)];
    expect(outline(nest(entries, new Set()))).toEqual(['1', '-2', '--3', '---4', '5']);
    expect(outline(nest(entries, new Set(['a/shop#2'])))).toEqual(['1', '-2', '5']);
  });

  test('shows each member of a cycle once', () => {
    expect(outline(nest([child(1, 2), child(2, 1), child(3, 3)], new Set()))).toEqual(['1', '-2', '3']);
  });

  test('keeps a sub-issue in its own group, and a folded group keeps its count', () => {
    const entries = [entry(1), child(2, 1, { milestone: 'v2' }), child(3, 1)];
    const facet = facetOf('milestone', catalogue);
    const lines = tableLines(entries, facet, new Set());
    expect(outline(lines)).toEqual(['v2', '2', 'No milestone', '1', '-3']);
    expect(tableLines(entries, facet, new Set([lines[2].id])).at(-1)).toMatchObject({ count: 2, open: false });
  });
});

describe('sorting', () => {
  const sorted = (entries, by, descending = false) => numbers(sortEntries(entries, { by, descending }, catalogue));

  test('by priority ranks no label as p2, newest first, and what is closed last', () => {
    const at = (number, level, rest) => entry(number, { labels: [`Priority/P${level}`], ...rest });
    expect(sorted([at(1, 0, { state: 'closed' }), at(2, 3), at(3, 2), entry(4), at(5, 0)], 'priority')).toEqual([
      5, 4, 3, 2, 1,
    ]);
  });

  test("follows a field's own order, with blanks last in both directions", () => {
    const entries = [entry(1), entry(2, { milestone: 'Someday' }), entry(3, { milestone: 'v2' })];
    expect([sorted(entries, 'milestone'), sorted(entries, 'milestone', true)]).toEqual([
      [3, 2, 1],
      [2, 3, 1],
    ]);
    expect(sorted([entry(1, { title: 'step 9' }), entry(2, { title: 'Step 10' })], 'title')).toEqual([1, 2]);
  });
});
