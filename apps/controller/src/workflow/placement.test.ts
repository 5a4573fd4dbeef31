import { describe, expect, test } from 'vitest';
import { aFleet, aNeed, aWorker, CLAUDE, CODEX } from '../testing/fleet.ts';
import { place, whatIsAwaited, whyWaiting } from './placement.ts';

const ITEM = 7;
const BUSY = { freeSlots: 0 };

function outcome(need, workers, state) {
  const fleet = aFleet(workers, state);
  const placed = place(need, ITEM, fleet);
  return placed ? `${placed.agent.name} on ${placed.worker.name}` : `waits: ${whyWaiting(need, fleet)}`;
}

test('the worktree counts first, then weight, then free slots, and no job waits for a favourite', () => {
  const workers = [
    aWorker('small'),
    aWorker('roomy', {}, { freeSlots: 4 }),
    aWorker('heavy', { weight: 5 }),
    aWorker('familiar', { weight: 0 }, { worktrees: new Set([ITEM]) }),
  ];
  for (const worker of workers.toReversed()) {
    expect(outcome(aNeed(), workers)).toBe(`claude on ${worker.name}`);
    worker.freeSlots = 0;
  }
  expect(outcome(aNeed(), workers)).toBe('waits: a free slot');
});

test.each([
  [{ requiredTags: ['GPU', 'mac'] }, { tags: ['gpu'] }, {}, 'lacks the tag mac'],
  [{}, { repos: ['acme/blog'] }, {}, 'does not accept acme/shop'],
  [{}, { declining: 'on battery' }, {}, 'is on battery'],
  [{}, {}, { draining: true }, 'is draining'],
  [{}, { slots: 0 }, BUSY, 'has no slots'],
  [{ agent: 'mine' }, {}, {}, 'has no agent called mine'],
  [{ agent: 'claude' }, { agents: [{ ...CLAUDE, problem: 'Not found.' }] }, {}, 'cannot use claude: Not found.'],
])('a repository with %j passes over a worker with %j %j', (repo, profile, state, reason) => {
  expect(outcome(aNeed(repo), [aWorker('nas', profile, state)])).toBe(`waits: nas ${reason}`);
});

test.each([
  [[aWorker('nas')], { paused: true }, 'the queue to be resumed'],
  [[], {}, 'a worker to come online'],
  [[aWorker('nas', {}, { draining: true })], {}, 'a worker that can run it: nas is draining'],
  [[aWorker('nas', {}, BUSY)], {}, 'a free slot'],
])('what is awaited finishes a sentence: %#', (workers, state, words) => {
  expect(whatIsAwaited(aNeed(), aFleet(workers, state))).toBe(words);
});

test('a repository keeps to its share', () => {
  const running = (count) => ({ running: new Map([['acme/shop', count]]) });
  expect(outcome(aNeed({ maxRunning: 2 }), [aWorker('nas')], running(1))).toBe('claude on nas');
  expect(outcome(aNeed({ maxRunning: 2 }), [aWorker('nas')], running(2))).toContain('maxRunning is 2');
});

test('an avoided vendor is never chosen, even by name', () => {
  const avoiding = { avoidVendors: ['Anthropic'] };
  expect(outcome(aNeed({}, avoiding), [aWorker('nas')])).toBe('codex on nas');
  for (const need of [aNeed({ agent: 'claude' }, avoiding), aNeed({}, { ...avoiding, agent: 'claude' })])
    expect(outcome(need, [aWorker('nas')])).toContain('needs a vendor other than anthropic');
});

describe('a fallback agent', () => {
  const repo = { agent: 'claude', fallbackAgents: ['missing', 'codex'] };
  const limited = { limits: new Map([['claude', new Date(0)]]) };
  const onlyCodex = aWorker('nas', { agents: [CODEX] });

  test('takes over at a usage limit, on any worker that has it', () => {
    expect(outcome(aNeed(repo), [aWorker('laptop')], limited)).toBe('codex on laptop');
    expect(outcome(aNeed(repo), [aWorker('laptop', {}, BUSY), onlyCodex], limited)).toBe('codex on nas');
    expect(outcome(aNeed(repo), [onlyCodex], { ...limited, offline: [aWorker('laptop')] })).toBe('codex on nas');
  });

  test('is not used while the first choice is merely busy, offline or logged out', () => {
    const otherAccount = aWorker('desktop', { agents: [{ ...CLAUDE, account: 'other' }] }, BUSY);
    const loggedOut = aWorker('laptop', { agents: [{ ...CLAUDE, problem: 'Log in.' }, CODEX] });
    expect(outcome(aNeed(repo), [aWorker('laptop', {}, BUSY), onlyCodex])).toBe('waits: a free slot');
    expect(outcome(aNeed(repo), [aWorker('laptop'), otherAccount], limited)).toBe('waits: a free slot');
    expect(outcome(aNeed(repo), [onlyCodex], { offline: [aWorker('laptop')] })).toMatch(/^waits/);
    expect(outcome(aNeed(repo), [loggedOut])).toMatch(/^waits/);
  });

  test.each([
    ['that nobody configured', aNeed()],
    ['for a job that names its agent', aNeed(repo, { agent: 'claude' })],
    ['of an avoided vendor', aNeed(repo, { avoidVendors: ['OPENAI'] })],
  ])('%s is not used', (_, need) => {
    expect(outcome(need, [aWorker('laptop')], limited)).toMatch(/^waits: laptop has claude at its usage limit/);
  });
});

describe('a worker where setup fails', () => {
  const need = aNeed({ setup: 'npm ci' });
  const rehearsed = (outcome, command = 'npm ci', repo = 'Acme/Shop') => ({
    rehearsals: [{ repo, steps: [{ kind: 'setup', command, outcome }] }],
  });
  const broken = (...how) => aWorker('nas', { weight: 9, ...rehearsed('failed', ...how) });

  test('leaves the jobs to another, even one that is busy or at its usage limit', () => {
    const passes = rehearsed('passed');
    expect(outcome(need, [broken(), aWorker('laptop', passes)])).toBe('claude on laptop');
    expect(outcome(need, [broken(), aWorker('untried')])).toBe('claude on untried');
    expect(outcome(need, [broken(), aWorker('laptop', passes, BUSY)])).toBe(
      'waits: a free slot on another worker, since the setup of acme/shop fails on nas',
    );
    const limited = aWorker('laptop', { ...passes, agents: [{ ...CLAUDE, account: 'spent' }] });
    expect(outcome(need, [broken(), limited], { limits: new Map([['spent', new Date(0)]]) })).toMatch(
      /^waits: nas fails the setup of acme\/shop; laptop has claude at its usage limit/,
    );
    const renamed = { ...need, currentName: 'acme/store' };
    expect(outcome(renamed, [broken('npm ci', 'acme/store'), aWorker('laptop')])).toBe('claude on laptop');
  });

  test.each([
    ['it fails on the others too', broken(), aWorker('laptop', rehearsed('failed'))],
    ['the others could not run them', broken(), aWorker('laptop', { repos: ['acme/blog'] })],
    ['the others take no work', broken(), aWorker('laptop', { declining: 'on battery' })],
    ['the command has changed since', broken('yarn'), aWorker('laptop')],
    ['that was in another repository', broken('npm ci', 'acme/blog'), aWorker('laptop')],
  ])('still gets them when %s', (_, ...workers) => {
    expect(outcome(need, workers)).toBe('claude on nas');
  });
});
