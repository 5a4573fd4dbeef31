import { withMarker } from '@nightcrew/forge';
import { configSchema } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { aFleet, aNeed, aWorker } from '../../testing/fleet.ts';
import { anIssue, POLICY } from '../../testing/workflow.ts';
import { expectedPriority, limitWaitOf, rankOf, whySkipIssue, whySkipPull } from '../../workflow/backlog/rules.ts';
import { lineUp } from './line-up.ts';

const ENTRANT = { itemId: 1, isNew: true, blockedBy: undefined, surveyed: true };
const NO_LIMITS = { waiting: 9, maxWaiting: undefined, started: new Set(), maxItems: null };

test.each([
  [{ labels: ['bug', 'priority/p0', 'autopilot'] }, null],
  [{ labels: ['WontFix'] }, 'it has the label WontFix'],
  [{ labels: ['Done'] }, 'it has the label Done'],
  [{ labels: ['pending/human/kim'] }, 'it has the label pending/human/kim'],
  [{ draft: true }, 'it is a draft'],
  [{ body: withMarker('A part.', 'ab12') }, 'Nightcrew opened it'],
  [{ body: `> ${withMarker('A quote.', 'ab12')}\n\nMy own words.` }, null],
  [{ body: 'A task.\n<!-- nightcrew-task 1 2 3 4 -->' }, 'it is an imported task, which only a label starts'],
])('greedy mode on %j: %s', (changes, reason) => {
  expect(whySkipIssue(anIssue(changes), POLICY)).toBe(reason);
});

test.each([
  [{ fork: null, branch: 'tidy' }, null],
  [{ fork: null, branch: 'feature/issue-templates' }, null],
  [{ fork: null, branch: 'feature/issue-7-2' }, "it comes from an issue's own branch"],
  [{ fork: { cloneUrl: null }, branch: 'tidy' }, 'it comes from a fork'],
])('greedy mode on the pull request %j: %s', (pull, reason) => {
  expect(whySkipPull(pull, POLICY.repo)).toBe(reason);
});

test("a Project's value counts before a label, and a part has its parent's unless it has its own", () => {
  const urgent = anIssue({ labels: ['priority/p0'] });
  expect([null, new Map([[1, 4]])].map((ranks) => expectedPriority(urgent, ranks, POLICY))).toEqual([0, 4]);
  const item = (number, parts = null, pull = null) => ({ number, parts, pull });
  const all = [item(1, [2, 3]), item(2, [4]), item(3), item(4), item(5, null, 6), item(7)];
  const ranks = new Map([
    [1, 0],
    [3, 3],
    [6, 1],
  ]);
  expect(all.map((one) => rankOf(one, all, ranks))).toEqual([0, 0, 3, 0, 1, null]);
});

test('the cap holds only new issues, from the moment that it is reached', () => {
  const wait = (waiting, isNew) => limitWaitOf({ ...ENTRANT, isNew }, { ...NO_LIMITS, waiting, maxWaiting: 2 });
  expect([wait(1, true), wait(2, false)]).toEqual([null, null]);
  expect(wait(2, true)).toContain('backlog.maxWaiting is 2');
});

test('a run that has started its share goes on with those items alone', () => {
  const limits = { ...NO_LIMITS, started: new Set([1]), maxItems: 1 };
  expect(limitWaitOf(ENTRANT, limits)).toBeNull();
  expect(limitWaitOf({ ...ENTRANT, itemId: 2, isNew: false }, limits)).toContain('--max-items 1');
});

test('a plan goes by priority, stage and age, and a job that cannot start holds up none', () => {
  const job = (item, priority, stage, need = aNeed()) => ({ ...ENTRANT, item, priority, stage, need, delay: null });
  const prospects = [
    job('old', 2, 'design'),
    job('new', 2, 'design'),
    job('begun', 2, 'build'),
    job('gpu', 0, 'design', aNeed({ requiredTags: ['gpu'] })),
  ];
  const { jobs } = lineUp(prospects, aFleet([aWorker('nas')]), NO_LIMITS);
  expect(jobs.map(({ item, places, waitingFor }) => [item, places.length, waitingFor])).toEqual([
    ['gpu', 0, 'nas lacks the tag gpu'],
    ['begun', 1, null],
    ['old', 1, 'a free slot'],
    ['new', 1, 'a free slot'],
  ]);
});

test('a Project is named by its URL or as owner/number', () => {
  const parse = (addTo) => configSchema.safeParse({ repos: [{ name: 'acme/shop', projects: { addTo } }] });
  const names = ['acme/3', 'https://github.com/orgs/acme/projects/3/views/1', 'https://git.test/users/acme/projects/3'];
  expect(parse(names).data.repos[0].projects.addTo).toEqual(['acme/3', 'acme/3', 'acme/3']);
  expect(parse([3]).error.issues[0].message).toContain('"3" is not a Project');
});
