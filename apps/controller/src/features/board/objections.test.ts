import { withMarker, withPageMarker } from '@nightcrew/forge';
import { expect, test } from 'vitest';
import { isCoveredBy, objectionsTo } from './objections.ts';

const CALM = {
  gate: 'passed',
  findings: [],
  working: false,
  need: 'pull',
  failedCheck: false,
  messages: [],
  isOurs: (login) => login === 'acme',
  isReviewBot: (login) => login === 'critic',
  pull: { head: 'new', mergeState: 'clean' },
  checks: [{ name: 'lint', state: 'green' }],
  comments: [],
};
const ids = (facts) => objectionsTo({ ...CALM, ...facts }).map(({ id }) => id);
const thread = (...comments) => ({
  comments: comments.map((comment, id) => ({
    id,
    surface: 'conversation',
    body: '',
    createdAt: `2030-01-01T10:00:0${id}Z`,
    ...comment,
  })),
});
const review = (author, verdict, commit = 'old') => ({ surface: 'review', author, verdict, commit });

test.each([
  [{}, []],
  [{ working: true, need: null }, ['working']],
  [{ working: true, need: null, failedCheck: true }, ['working', 'failed-check']],
  [{ need: 'failure' }, ['unfinished:failure']],
  [{ need: 'failure', failedCheck: true }, ['failed-check']],
  [{ need: 'held' }, ['unfinished:held']],
  [{ need: 'question' }, ['unfinished:question']],
  [{ messages: [3, 4] }, ['message:4']],
  [{ gate: 'not-passed', findings: [{ id: 'F2', title: 'Overflow' }] }, ['review', 'finding:F2']],
  [{ pull: { head: 'new', mergeState: 'blocked' } }, ['protection']],
])('%j gives the objections %j', (facts, expected) => expect(ids(facts)).toEqual(expected));

test('a request for changes stands through pushes and comments, until its author approves or it is dismissed', () => {
  const request = review('bob', 'CHANGES_REQUESTED');
  expect(ids(thread(request, review('bob', 'COMMENTED'), review('eve', 'APPROVED')))).toEqual(['changes-requested:0']);
  expect(ids(thread(request, review('bob', 'APPROVED')))).toEqual([]);
  expect(ids(thread(review('bob', 'DISMISSED')))).toEqual([]);
  expect(ids(thread(review('critic', 'CHANGES_REQUESTED')))).toEqual([]);
  expect(ids(thread(review('critic', 'CHANGES_REQUESTED', 'new')))).toEqual(['changes-requested:0']);
});

test("what people have written since the agent's last answer is quoted", () => {
  const wait = { author: 'bob', body: 'Wait\nfor me.' };
  const ours = (body) => ({ author: 'acme', body: withMarker(body, 'ab') });
  expect(objectionsTo({ ...CALM, ...thread(wait) })).toMatchObject([
    { text: 'bob has commented: “Wait for me.”', serious: false },
  ]);
  expect(ids(thread(wait, ours('Done.')))).toEqual([]);
  expect(ids(thread(wait, ours('**The revise job failed.**')))).toHaveLength(1);
  expect(ids(thread(wait, { ...ours('Done.'), author: 'mallory' }))).toHaveLength(1);
  expect(
    ids(thread({ author: 'acme', body: withPageMarker('Thanks.', 'ab') }, { author: 'ci[bot]', body: '90%' })),
  ).toEqual([]);
  expect(ids(thread({ author: 'acme', body: '/nightcrew Use cents.' }))).toHaveLength(1);
});

test('having been warned of one failed check is not having been warned of another', () => {
  const [lint, unit] = objectionsTo({ ...CALM, checks: ['lint', 'lint:unit'].map((name) => ({ name, state: 'red' })) });
  expect([lint, unit].map((objection) => isCoveredBy([lint.id], objection))).toEqual([true, false]);
  expect(isCoveredBy(['checks-failing'], unit)).toBe(true);
  expect(isCoveredBy(['checks-pending:lint'], lint)).toBe(false);
});
