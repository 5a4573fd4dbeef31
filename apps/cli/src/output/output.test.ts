import { stripVTControlCharacters } from 'node:util';
import { NO_USAGE } from '@nightcrew/protocol';
import { expect, test, vi } from 'vitest';
import { renderHistory } from './history.ts';
import { renderStatus } from './status.ts';
import { duration, printable, printJson } from './text.ts';

const START = '2030-01-01T00:00:00Z';
const NOW = Date.parse('2030-01-01T00:01:30Z');
const HOSTILE = 'a\x1b[2J\x1b]0;title\x07b\r\x08\u202ec';

test("others' text loses its control sequences and keeps the rest", () => {
  expect(printable(HOSTILE)).toBe('abc');
  expect(printable('日本語 👩‍💻\tx\r\ny')).toBe('日本語 👩‍💻\tx\ny');
});

test('JSON keeps every character, but none that a terminal would act on', () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  printJson(`${HOSTILE}\x9b`);
  const [printed] = log.mock.lastCall;
  log.mockRestore();
  expect(printed).toMatch(/^[ -~]+$/);
  expect(JSON.parse(printed)).toBe(`${HOSTILE}\x9b`);
});

test('durations use their two largest units', () => {
  expect([-5, 59_400, 59_600, 3_660_000, 90_000_000].map(duration)).toEqual(['0s', '59s', '1m 0s', '1h 1m', '1d 1h']);
});

test('status lines up, and says why a job waits and what is wrong', () => {
  const job = { stage: 'design', since: START, worker: null, agent: null, waitingFor: null };
  const agents = [
    { name: 'claude', problem: null },
    { name: 'codex', problem: 'Log in.' },
  ];
  const status = {
    paused: true,
    gates: [],
    repos: [{ name: 'acme/shop', problem: 'GitHub is down.', projectProblems: [] }],
    workers: [
      { name: 'nas', state: 'busy', slots: 2, running: 1, agents },
      { name: 'laptop', state: 'idle', slots: 1, running: 0, agents: agents.slice(1) },
    ],
    jobs: [
      { ...job, item: 'acme/shop#1', title: HOSTILE, state: 'running', worker: 'nas', agent: 'claude' },
      { ...job, item: 'acme/shop#22', title: 'Two\nlines', state: 'queued', waitingFor: 'a free slot' },
    ],
  };
  expect(stripVTControlCharacters(renderStatus(status, NOW))).toBe(`Watching acme/shop

Paused: no new job starts until \`nightcrew resume\`.

WORKER  STATE  SLOTS  AGENTS
nas     busy   1/2    claude
laptop  idle   0/1    none ready

ITEM          STAGE   STATE    FOR     WORKER        TITLE
acme/shop#1   design  running  1m 30s  nas (claude)  abc
acme/shop#22  design  queued   1m 30s  -             Two lines
                                                     waiting: a free slot

! acme/shop: GitHub is down.
! codex on laptop: Log in.`);
});

test('history shows each run with its cost, and an unknown cost is not zero', () => {
  const usage = { inputTokens: 1000, cachedTokens: 200, outputTokens: 34, costUsd: 0.5 };
  const run = { stage: 'build', worker: 'nas', agent: 'claude', startedAt: START, endedAt: null, problem: null };
  const runs = [
    {
      ...run,
      id: 1,
      ending: 'crash',
      problem: `${HOSTILE}\n${'not ok\n'.repeat(500)}`,
      usage: NO_USAGE,
      endedAt: START,
    },
    { ...run, id: 2, ending: 'running', usage },
  ];
  const text = renderHistory(
    {
      item: 'acme/shop#1',
      title: 'Cart',
      pullRequest: 2,
      events: [],
      messages: [],
      runs,
      ledger: { rounds: [], findings: [], carryOvers: [] },
      usage,
    },
    NOW,
  );
  expect(stripVTControlCharacters(text)).toBe(`acme/shop#1 Cart
Pull request #2

RUN  STAGE  WORKER  AGENT   TOOK    TOKENS  COST   ENDING
1    build  nas     claude  0s      0       -      crash: abc … (--json has the rest)
2    build  nas     claude  1m 30s  1,234   $0.50  running

Total: 2 runs, 1,234 tokens, $0.50`);
});
