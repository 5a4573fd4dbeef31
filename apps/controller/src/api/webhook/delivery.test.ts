import { expect, test } from 'vitest';
import { concerns, readDelivery } from './delivery.ts';

const subject = { number: 7, head: 'abc', branch: 'feature/issue-6' };
const read = (event, payload) => readDelivery(event, 'application/json', Buffer.from(JSON.stringify(payload)));

test.each([
  ['pull_request_review', { pull_request: { number: 7 } }, true],
  ['issue_comment', { issue: { number: 7 } }, true],
  ['issue_comment', { issue: { number: 8 } }, false],
  ['check_run', { check_run: { head_sha: 'abc' } }, true],
  ['check_suite', { check_suite: { head_sha: 'abc' } }, true],
  ['status', { sha: 'abc' }, true],
  ['status', { sha: 'def' }, false],
  ['push', { ref: 'refs/heads/feature/issue-6' }, true],
  ['push', { ref: 'refs/heads/main' }, true],
  ['push', { ref: 'refs/tags/main' }, false],
  ['ping', { zen: 'Keep it simple.' }, false],
])('%s with %j concerns the pull request: %s', (event, payload, expected) => {
  const delivery = read(event, payload);
  expect(concerns(delivery, subject, 'main')).toBe(expected);
  expect(delivery.feed).toBe(false);
});

test('a form is read as its JSON is', () => {
  const payload = { repository: { id: 1 }, issue: { number: 7, title: 'a+b & c' } };
  const form = Buffer.from(String(new URLSearchParams({ payload: JSON.stringify(payload) })));
  expect(read('issues', payload)).toMatchObject({ repoId: 1, feed: true, number: 7 });
  expect(readDelivery('issues', 'application/x-www-form-urlencoded', form)).toEqual(read('issues', payload));
});
