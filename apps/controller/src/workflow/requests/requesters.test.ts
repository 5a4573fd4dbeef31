import { expect, test } from 'vitest';
import { anIssue, POLICY } from '../../testing/workflow.ts';
import { decide } from '../decide.ts';
import { newItem } from '../item.ts';

const requesters = [{ login: 'desk[bot]', marker: 'DESK' }];
const roles = { pm: { changesCode: false, next: 'human/lead' }, quick: {} };
const policy = { ...POLICY, repo: { ...POLICY.repo, requesters, roles } };
const on = anIssue({ author: 'desk[bot]', body: 'DESK' });
const asks = (name, standing, { asksFor = 'agent', role = null } = {}) => ({
  type: 'requested',
  asksFor,
  actor: { name, standing },
  label: { name: 'pending/agent', role, on, at: '2030-01-01' },
});
const after = (item, ...events) => decide(item, events, policy, new Date(0)).item;
const NEW = after(newItem('b'), { type: 'observed', subject: on });

test('a bot that answers every reply is stopped at the cap, where a person takes over', () => {
  let item = NEW;
  let jobs = 0;
  for (let round = 0; round < 100; round++) {
    item = after(item, asks('desk[bot]', 'stranger'));
    if (item.phase !== 'queued') continue;
    jobs++;
    item = after(item, {
      type: 'job-finished',
      stage: 'design',
      head: null,
      result: { outcome: 'reply', body: 'Which?' },
    });
  }
  expect([jobs, item.issue.shown]).toEqual([POLICY.jobs.perRequest, 'pending/human']);
  expect(after(item, asks('acme', 'maintainer')).phase).toBe('queued');
});

test("a bot cannot lift a person's stop", () => {
  const stop = { type: 'stopped', actor: 'acme', with: { number: 1, label: 'pending/human' } };
  expect(after(NEW, asks('desk[bot]', 'stranger'), stop, asks('desk[bot]', 'maintainer')).phase).toBe('human');
});

const botAsks = (how) => asks('desk[bot]', 'stranger', how);
const ends = (outcome) => ({ type: 'job-finished', stage: 'design', head: null, result: { outcome, body: 'x' } });
const AT_PM = asks('acme', 'maintainer', { role: 'pm' });

test.each([
  ['a cancel', [{ type: 'stopped', actor: 'cli', with: null }]],
  ['a withdrawn label', [{ type: 'withdrawn', actor: 'acme', on: 1 }]],
  ['the cost cap', [{ type: 'job-failed', stage: 'design', failure: { message: 'x' }, attempts: 0, atCostCap: true }]],
  ['a cycle', [{ type: 'blockers', blockers: [{ ref: '#2', state: 'open' }], cycle: ['#1', '#2', '#1'] }]],
  ['a step that names a person', [AT_PM, ends('reply')]],
])('%s waits for a person, whose request gives the bot its turns back', (_what, events) => {
  const waiting = after(NEW, botAsks(), ...events, botAsks(), botAsks({ asksFor: 'review' }));
  expect([waiting.phase, waiting.issue.shown]).toEqual(['human', expect.stringMatching(/^pending\/human/)]);
  const free = { type: 'blockers', blockers: [], cycle: null };
  expect(after(waiting, free, asks('acme', 'maintainer'), ends('reply')).issue.shown).toBe('pending/requester');
});

test("a bot may answer a step's question, and not skip the step", () => {
  const asking = after(NEW, AT_PM, ends('blocked'));
  expect(after(asking, botAsks({ role: 'quick' }))).toEqual(asking);
  expect(after(asking, botAsks({ asksFor: 'review' }))).toEqual(asking);
  expect(after(asking, botAsks())).toMatchObject({ phase: 'queued', role: { name: 'pm' } });
});

test('requests that start no job are bounded too', () => {
  const { item, effects } = decide(NEW, Array(100).fill(botAsks({ role: 'nobody' })), policy, new Date(0));
  expect(effects.filter(({ write }) => write?.kind === 'comment')).toHaveLength(POLICY.jobs.perRequest);
  expect(item.issue.shown).toBe('pending/human');
});

test("a bot's request does not start the count of cost afresh", () => {
  const milestones = (request) => decide(NEW, [request], policy, new Date(0)).effects.flatMap((e) => e.milestone ?? []);
  expect([milestones(botAsks()), milestones(asks('acme', 'maintainer'))]).toEqual([[], [{ kind: 'asked-for-work' }]]);
});

test('a bot that has left the configuration is waited for no more', () => {
  expect(decide(after(NEW, botAsks()), [ends('reply')], POLICY, new Date(0)).item.issue.shown).toBe('pending/human');
});
