import { configSchema } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { newItem } from './item.ts';
import { personNeedOf } from './need.ts';

const config = configSchema.parse({ repos: [{ name: 'acme/shop' }] });
const policy = { ...config, repo: config.repos[0] };
const issue = { number: 1, open: true, labels: [], shown: 'human', approved: { title: 'T', body: '', author: 'acme' } };
const pull = { ...issue, number: 2 };
const proposal = { body: 'The plan', comment: { id: 1, at: '2026-01-01T00:00:00Z' } };
const shown = { shownAt: { workflows: proposal.comment.at } };
const job = (stage, ending, state = 'done') => ({ stage, state, ending, words: 'Its words' });

test.each([
  ['a proposal', { proposal }, job('design', 'proposal'), 'design', 'approve-design'],
  ['a proposal that a build revised', { proposal }, job('build', 'proposal'), 'design', 'approve-design'],
  ['a reviewed proposal', { proposal }, job('review', 'reviewed'), 'design', 'approve-design'],
  [
    'a proposal not yet posted',
    { proposal: { ...proposal, comment: null } },
    job('design', 'proposal'),
    'design',
    null,
  ],
  ['a failed second design', { proposal }, job('design', 'crash', 'failed'), 'failure', 'approve-design'],
  ['a failed build', { proposal }, job('build', 'check', 'failed'), 'failure', 'build'],
  ['a question', {}, job('design', 'blocked'), 'question', 'design'],
  ['a reply on a pull request', { pull }, job('revise', 'reply'), 'reply', 'revise'],
  ['a pull request', { proposal, pull }, job('build', 'changed'), 'pull', 'revise'],
  ['a closed pull request', { proposal, pull: { ...pull, open: false } }, job('build', 'changed'), 'other', 'build'],
  ['a cancelled job', {}, job('design', null, 'cancelled'), 'stopped', 'design'],
  ['a refused push', { unpublished: { shownAt: {} } }, job('build', 'changed'), 'held', 'publish'],
  [
    'a secret',
    { unpublished: { shownAt: { secrets: proposal.comment.at } } },
    job('build', 'changed'),
    'held',
    'approve-secrets',
  ],
  ['a change to CI', { unpublished: shown }, job('build', 'changed'), 'held', 'approve-workflows'],
  ['an issue that nobody trusted asked about', { issue: { ...issue, approved: null } }, null, 'other', null],
])('says why %s needs a person, and what a retry would do', (_name, state, last, kind, retry) => {
  expect(personNeedOf({ ...newItem('branch'), phase: 'human', issue, ...state }, last, policy)).toMatchObject({
    kind,
    retry,
  });
});
