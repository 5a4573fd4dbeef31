import { createHmac } from 'node:crypto';
import { GitHub } from '@nightcrew/github';
import { expect, test } from 'vitest';
import { concerns } from '../../apps/controller/src/api/webhook.ts';

const subject = { number: 7, head: 'abc', branch: 'feature/issue-6' };
const github = new GitHub({ apiUrl: 'http://github.invalid', token: 'none' });

function send(event, text, { type = 'application/json', secret = 'ours' } = {}) {
  const signature = `sha256=${createHmac('sha256', secret).update(text).digest('hex')}`;
  const headers = { 'x-github-event': event, 'content-type': type, 'x-hub-signature-256': signature };
  return github.readWebhook({ headers, body: Buffer.from(text) }, 'ours');
}
const read = (event, payload) => send(event, JSON.stringify(payload));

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
  expect(delivery.feed).toBe(/comment|review/.test(event));
});

test('a form is read as its JSON is', () => {
  const payload = { repository: { id: 1 }, issue: { number: 7, title: 'a+b & c' } };
  const form = String(new URLSearchParams({ payload: JSON.stringify(payload) }));
  expect(read('issues', payload)).toMatchObject({ repoId: '1', feed: true, inline: false, number: 7 });
  expect(read('pull_request_review_comment', payload)).toMatchObject({ feed: true, inline: true });
  expect(send('issues', form, { type: 'application/x-www-form-urlencoded' })).toEqual(read('issues', payload));
});

test('the signature is checked before the payload is read', () => {
  expect(send('issues', '{', { secret: 'theirs' })).toBe('unsigned');
  expect(send('issues', '{')).toBe('malformed');
});
