import { expect, test } from 'vitest';
import { anIssue, aPull, POLICY } from '../../testing/workflow.ts';
import { decide } from '../decide.ts';
import { newItem } from '../item.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const POSTED = { body: 'A plan.', comment: { id: 1, at: '2029-01-01T00:00:00Z' } };

function after(changes, events, subjects = [anIssue()]) {
  const observed = subjects.map((subject) => ({ type: 'observed', subject, trusted: true }));
  const known = decide(newItem('feature/issue-1'), observed, POLICY, NOW).item;
  const { item, effects } = decide({ ...known, ...changes }, events, POLICY, NOW);
  return { item, queued: effects.filter(({ type }) => type === 'enqueue').map(({ stage }) => stage) };
}

test('a message that a design missed gets another design, and approves nothing', () => {
  const replied = { type: 'job-finished', stage: 'design', result: { outcome: 'reply', body: 'x' }, head: null };
  const designing = { phase: 'working', stage: 'design', proposal: POSTED };

  expect(after(designing, [replied]).queued).toEqual([]);
  expect(after(designing, [{ type: 'message-missed' }, replied]).queued).toEqual(['design']);
});

test.each([
  ['reviewing', {}, ['revise']],
  ['merging', { outcome: 'passed' }, ['revise']],
  ['reviewing', { adviceOnly: true }, []],
  ['human', { outcome: 'passed' }, []],
])('a message to an item that is %s, with a round of %j, queues %j', (phase, round, queued) => {
  const ledger = { rounds: [{ outcome: 'open', ...round }], findings: [], carryOvers: [] };
  const told = after(
    { phase, stage: 'build', ledger, assignee: 'lead' },
    [{ type: 'message-missed' }],
    [anIssue(), aPull()],
  );

  expect(told).toMatchObject({ queued, item: { phase: queued.length > 0 ? 'queued' : phase, assignee: 'lead' } });
});

test.each(['reviewing', 'merging', 'human'])('taking over an item that is %s leaves it waiting for a job', (phase) => {
  const { item, queued } = after({ phase, stage: 'build' }, [{ type: 'taken-over' }], [anIssue(), aPull()]);

  expect({ phase: item.phase, merge: item.merge, queued }).toEqual({
    phase: 'queued',
    merge: null,
    queued: ['revise'],
  });
});

test.each([
  ['working', 'build', true, []],
  ['working', 'design', false, []],
  ['working', 'design', true, ['build']],
  ['human', 'design', false, ['design']],
  ['human', 'build', false, ['build']],
])('handing back an item that is %s at %s, edited: %s, queues %j', (phase, stage, edited, queued) => {
  expect(after({ phase, stage }, [{ type: 'handed-back', actor: 'laptop', edited }]).queued).toEqual(queued);
});

test('a stop that is seen late holds the change from when it was made, so a comment since then reworks it', () => {
  const at = '2029-12-31T23:00:00Z';
  const publishing = { phase: 'publishing', unpublished: { head: 'a'.repeat(40), parkedAt: null } };
  const stop = { type: 'stopped', actor: 'acme', with: { number: 1, label: 'pending/human' }, at };

  expect(after(publishing, [stop]).item.unpublished.parkedAt).toBe(at);
});
