import { expect, test } from 'vitest';
import { anIssue, POLICY } from '../../testing/workflow.ts';
import { decide } from '../decide.ts';
import { newItem } from '../item.ts';

const REQUEST = { type: 'requested', asksFor: 'agent', actor: { name: 'acme', standing: 'maintainer' }, label: null };
const splitInto = (...after) => ({
  type: 'job-finished',
  stage: 'build',
  head: null,
  result: { outcome: 'split', body: '', issues: after.map((others) => ({ title: 'Part', body: '', after: others })) },
});
const run = (events, changes, policy = POLICY) =>
  decide(
    { ...newItem('b'), ...changes },
    [{ type: 'observed', subject: anIssue() }, REQUEST, ...events],
    policy,
    new Date(0),
  );
const writes = ({ effects }, kind) => effects.flatMap(({ write }) => (write?.kind === kind ? [write] : []));

test.each([
  ['too many parts', Array(11).fill([]), {}, 'the limit is 10'],
  ['parts that wait for each other', [[1], [0]], {}, 'in a circle'],
  ['a part that waits for itself', [[0]], {}, 'in a circle'],
  ['a part that waits for none that exists', [[], [7]], {}, 'does not exist'],
  ['a part of a part', [[], []], { depth: 2 }, '2 levels deep'],
])('%s opens no issue, and goes to a person', (_what, after, changes, reason) => {
  const decided = run([splitInto(...after)], changes);
  expect([decided.item.phase, writes(decided, 'split')]).toEqual(['human', []]);
  expect(writes(decided, 'comment')[0].body).toContain(reason);
});

test('off autopilot the parts start with no grant, and the parent waits through a stop, reports, and is never split twice', () => {
  const parts = [2, 3].map((number) => ({ subject: anIssue({ number }), after: number === 3 ? [0] : [] }));
  const waiting = [
    splitInto([], [0]),
    { type: 'parts-created', parts },
    { type: 'stopped', actor: 'acme', with: null },
    REQUEST,
  ];
  expect(run(waiting).item.phase).toBe('blocked');
  expect(run(waiting).effects.flatMap(({ event }) => event ?? [])).toMatchObject([
    { grant: null, depth: 1, blockers: [] },
    { blockers: [{ ref: '#2' }] },
  ]);

  const closed = { type: 'blockers', blockers: ['#2', '#3'].map((ref) => ({ ref, state: 'done' })) };
  const decided = run([...waiting, closed, REQUEST, splitInto([], [])]);
  expect(writes(decided, 'split')).toHaveLength(1);
  expect(
    writes(decided, 'comment')
      .slice(-2)
      .map(({ body }) => body),
  ).toEqual([expect.stringContaining('All parts are closed'), expect.stringContaining('split before')]);
});

const PARTS_CREATED = { type: 'parts-created', parts: [{ subject: anIssue({ number: 2 }), after: [] }] };

test('a request made during the build is served before any issue is opened', () => {
  const started = { type: 'job-started', stage: 'build', worker: 'w', agent: 'a', vendor: 'v' };
  const decided = run([started, REQUEST, splitInto([], [])]);
  expect([decided.item.phase, decided.item.split, writes(decided, 'split')]).toEqual(['working', null, []]);
});

test('a stop during the split names the parts that were left unstarted', () => {
  const decided = run([splitInto([]), { type: 'stopped', actor: 'acme', with: null }, PARTS_CREATED]);
  expect(writes(decided, 'comment').at(-1).body).toContain('#2 were opened, and no work has started');
});

test('a part goes through the rest of the chain that its parent was in', () => {
  const policy = { ...POLICY, repo: { ...POLICY.repo, roles: { dev: { next: 'human/lead' } } } };
  const { effects } = run([splitInto([]), PARTS_CREATED], { role: { name: 'dev', isStep: true } }, policy);
  const delegated = effects.flatMap(({ event }) => event ?? []);
  expect(decide(newItem('c'), delegated, policy, new Date(0)).item.role).toEqual({ name: 'dev', isStep: true });
});
