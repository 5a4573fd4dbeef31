import { expect, test } from 'vitest';
import { anIssue, aPull, POLICY } from '../testing/workflow.ts';
import { decide } from './decide.ts';
import { newItem } from './item.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const HEAD = 'a'.repeat(40);
const MAINTAINER = { name: 'acme', standing: 'maintainer' };

const request = (on, at = NOW.toISOString()) => ({
  type: 'requested',
  asksFor: 'agent',
  actor: MAINTAINER,
  label: { name: 'pending/agent', role: null, on, at, editedSince: false },
});
const finished = (stage, outcome, head = null) => ({
  type: 'job-finished',
  stage,
  result: { outcome, body: 'x', issues: [] },
  head,
});

/** An item, with the job and the publishing step that the controller would be holding for it. */
function step(world, event, policy = POLICY) {
  const { item, effects } = decide(world.item, [event], policy, NOW);
  const isAnswer = (types) => types.includes(event.type);
  let job = isAnswer(['job-finished', 'job-failed']) ? null : world.job;
  let write = isAnswer(['pushed', 'push-rejected', 'pull-opened']) ? null : world.write;
  for (const effect of effects) {
    if (effect.type === 'cancel-jobs') [job, write] = [null, null];
    if (effect.type === 'enqueue') {
      expect(job, 'an item has one writing job at a time').toBeNull();
      job = effect.stage;
    }
    if (effect.type === 'write' && ['push', 'open-pull'].includes(effect.write.kind)) write = effect.write.kind;
  }
  return { item, job, write, effects };
}

const START = step(
  { item: newItem('feature/issue-1'), job: null, write: null },
  { type: 'observed', subject: anIssue() },
);
const run = (events, policy) => events.reduce((world, event) => step(world, event, policy), START);

test('a label added before the proposal was posted does not approve it', () => {
  const proposed = [request(anIssue()), finished('design', 'proposal')];
  const posted = [...proposed, { type: 'posted', offer: 'proposal', comment: { id: 1, at: '2030-01-01T00:00:05Z' } }];
  expect(run([...proposed, request(anIssue())]).job).toBe('design');
  expect(run([...posted, request(anIssue(), '2030-01-01T00:00:04Z')]).job).toBe('design');
  expect(run([...posted, request(anIssue(), '2030-01-01T00:00:05Z')]).job).toBe('build');
});

test('a branch that never stops moving, or too many jobs, ends with a person and the work kept', () => {
  const round = [
    finished('build', 'changed', HEAD),
    { type: 'push-rejected', head: HEAD, rejection: { why: 'moved' } },
  ];
  const policy = { ...POLICY, repo: { ...POLICY.repo, skipDesign: true } };
  const stopped = { job: null, item: { phase: 'human', unpublished: { head: HEAD } } };
  expect(run([request(anIssue()), ...round, ...round, ...round], policy).job).toBe('build');
  expect(run([request(anIssue()), ...round, ...round, ...round, ...round], policy)).toMatchObject(stopped);
  expect(
    run([request(anIssue()), ...round, ...round], { ...policy, jobs: { ...POLICY.jobs, perRequest: 2 } }),
  ).toMatchObject(stopped);
});

const BUILT = [request(anIssue()), finished('build', 'changed', HEAD)];
const lastWrite = (world, kind) => world.effects.findLast((effect) => effect.write?.kind === kind)?.write;

test('a workflow change is approved only by a label added after it was shown', () => {
  const held = [...BUILT, { type: 'push-rejected', head: HEAD, rejection: { why: 'workflows', diff: 'x' } }];
  const shown = [...held, { type: 'posted', offer: 'workflows', comment: { id: 1, at: '2030-01-01T00:00:05Z' } }];
  const allows = (events, at) => lastWrite(run([...events, request(anIssue(), at)]), 'push').allowed;
  expect([
    allows(held, '2030-01-01T00:00:09Z'),
    allows(shown, '2030-01-01T00:00:04Z'),
    allows(shown, '2030-01-01T00:00:05Z'),
  ]).toEqual([[], [], ['workflows']]);
});

test('work that was closed on its way out is not published past a later comment', () => {
  const reopened = [false, true].map((open) => ({ type: 'observed', subject: anIssue({ open }) }));
  expect(lastWrite(run([...BUILT, ...reopened, request(anIssue())]), 'push').unlessCommentedSince).toBe(
    NOW.toISOString(),
  );
});

test("an adopted pull request's text is not trusted, and our description is posted on it", () => {
  const world = run([
    ...BUILT,
    { type: 'pushed', head: HEAD, paths: [] },
    { type: 'pull-opened', head: HEAD, subject: aPull(), adopted: true },
  ]);
  expect(world.item.pull.approved).toBeNull();
  expect(lastWrite(world, 'comment').number).toBe(2);
});

test('a request made while a job waits for another attempt is served by that attempt', () => {
  const started = { type: 'job-started', stage: 'design', worker: 'w', agent: 'a', vendor: 'v' };
  expect(
    run([request(anIssue()), started, request(anIssue()), started, finished('design', 'proposal')]).job,
  ).toBeNull();
});

test("a fork's pull request that changed after its label is not run", () => {
  const fork = aPull();
  fork.pull.fork = { cloneUrl: 'https://github.invalid/fork.git', canPush: true };
  const jobAfter = (at) => run([{ type: 'observed', subject: fork }, request(fork, at)]).job;
  expect([jobAfter('2029-12-31T23:59:59Z'), jobAfter('2030-01-01T00:00:00Z')]).toEqual([null, 'revise']);
});
