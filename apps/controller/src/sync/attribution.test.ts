import { expect, test } from 'vitest';
import { attribute } from './attribution.ts';

const AT = '2030-01-01T10:00:00Z';
const event = (id, kind, label, more) => ({ id, kind, label, actor: 'acme', at: AT, issue: null, ...more });
const move = (more) => ({
  edit: { kind: 'flow', label: 'pending/agent' },
  actor: 'ada',
  at: new Date(AT),
  state: 'waiting',
  after_event: 10,
  ...more,
});
const credit = (one, ...causes) => attribute([one], causes, 'acme')[0];

test("only our account's later event, for the label that was asked for, is the page's", () => {
  expect(credit(event(11, 'labeled', 'Pending/Agent'), move()).by).toBe('ada');
  expect(credit(event(10, 'labeled', 'pending/agent'), move()).by).toBeUndefined();
  expect(credit(event(11, 'labeled', 'pending/agent', { actor: 'mallory' }), move()).by).toBeUndefined();
  expect(credit(event(11, 'labeled', 'autopilot'), move()).by).toBeUndefined();
});

test('each of two edits in a row is credited with its own event', () => {
  const causes = [move(), move({ actor: 'bo', after_event: 12 })];
  expect([11, 13].map((id) => credit(event(id, 'labeled', 'pending/agent'), ...causes).by)).toEqual(['ada', 'bo']);
});

test('a label comes off as part of a move only while that edit is under way', () => {
  const off = event(11, 'unlabeled', 'pending/agent');
  const edit = { kind: 'flow', label: 'pending/human' };
  expect(credit(off, move({ edit })).madeWay).toBe(true);
  expect(credit(off, move({ edit, state: 'done' }))).toEqual(off);
  expect(credit(off, move({ edit: { kind: 'flow', label: null } }))).toMatchObject({ by: 'ada', madeWay: true });
});

test('a label that waited out an outage is dated when the person chose it', () => {
  const at = (time) => Date.parse(credit(event(11, 'labeled', 'pending/agent', { at: time }), move()).at);
  expect(at('2030-01-01T11:00:00Z')).toBe(Date.parse(AT));
  expect(at('2030-01-01T10:00:05Z')).toBe(Date.parse('2030-01-01T10:00:05Z'));
});
