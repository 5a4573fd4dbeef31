import { type Budget, type Forge, retryInMs } from '@nightcrew/forge';
import { type Loop, startLoop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import { backoffMs, waitingReason } from '../outbox/waits.ts';
import type { Repo } from '../store/repos.ts';
import type { Store } from '../store/store.ts';
import { createLabels } from './create-labels.ts';
import { pollEvents, relist } from './feed.ts';
import { pollSourceEarly } from './poll-early.ts';
import { nextPoll, promptedLookAt } from './schedule.ts';

/** Something to read from GitHub again and again. */
export interface PollSpec {
  key: string;
  /** What it reads. An urgent poll keeps `problem` up to date. */
  repo: Pick<Repo, 'name' | 'problem'>;
  /** What its requests are taken from. */
  budget: Budget;
  urgent: boolean;
  /** Infinite for something that is done once. */
  everyMs: number;
  /** The wait before its first run. */
  firstInMs?: number;
  /** About how many requests one run makes. */
  cost: number;
  run(): Promise<void>;
}

/** Gives the current list of a module's polls. It is asked before each one starts, so it must be cheap. */
export type PollSource = () => PollSpec[] | Promise<PollSpec[]>;

interface Poll {
  spec: PollSpec;
  running: boolean;
  failures: number;
  /** The time of its first run, or of a retry. Null while it keeps its usual pace. */
  setFor: number | null;
  startedAt: number;
  promptedAt: number;
}

const LONGEST_REST_MS = 1000;
/** A busy fleet changes items far more often than a poll can start. */
const REPLAN_AFTER_MS = 100;
/** So many prompted feeds may go ahead of the pause between polls. The next poll in turn then waits for all of them. */
const MOST_OUT_OF_TURN = 2;

export function feedKey(repo: Repo): string {
  return `${repo.id} events`;
}

/** The pause between two polls of a label feed, by which other polls set their pace. */
export function feedMs({ config }: Store, { budget }: Pick<Forge, 'budget'>): number {
  return Math.max(config.github.pollSeconds * 1000, budget.pollIntervalMs);
}

function dueAt({ spec, running, failures, setFor, startedAt, promptedAt }: Poll): number {
  if (running) return Infinity;
  const usual = setFor ?? startedAt + spec.everyMs;
  return failures > 0 ? usual : Math.min(usual, promptedLookAt(promptedAt, startedAt));
}

function isPromptedFeed({ spec, running, failures, startedAt, promptedAt }: Poll): boolean {
  return spec.urgent && !running && failures === 0 && promptedAt > startedAt;
}

function pollsOf(ctx: Store, repo: Repo): PollSpec[] {
  const { relistSeconds } = ctx.config.github;
  const polls = [
    { key: feedKey(repo), urgent: true, everyMs: feedMs(ctx, repo.forge), cost: 1, run: () => pollEvents(ctx, repo) },
  ];
  // Listing before we have a place in the feed would leave a gap between the two.
  if (repo.row.event_cursor !== null) {
    polls.push({
      key: `${repo.id} list`,
      urgent: false,
      everyMs: relistSeconds * 1000,
      cost: 3,
      run: () => relist(ctx, repo),
    });
  }
  const labels = {
    key: `${repo.id} labels ${JSON.stringify(ctx.config.labels)}`,
    urgent: false,
    everyMs: Infinity,
    cost: 1,
    run: () => createLabels(repo, ctx.config.labels).then(() => pollSourceEarly(ctx, repo.row.configured_as, 'about')),
  };
  return [...polls, labels].map((poll) => ({ ...poll, repo, budget: repo.forge.budget }));
}

/** Starts every repository's polls in turn, spaced to fit the budget. A slow one holds up no other. */
export function startPoller(ctx: Store, sources: PollSource[]): Loop {
  let polls = new Map<string, Poll>();
  const running = new Set<Promise<void>>();
  let urgentStreak = 0;
  let lastOtherCost = 1;
  let outOfTurn = 0;
  let nextStartAt = 0;
  let replanning: NodeJS.Timeout | null = null;

  async function run(poll: Poll, signal: AbortSignal): Promise<void> {
    const { spec } = poll;
    poll.startedAt = performance.now();
    poll.running = true;
    try {
      await spec.run();
      poll.failures = 0;
      poll.setFor = null;
      if (spec.urgent) noteHealth(ctx, spec.repo, null);
    } catch (error) {
      if (signal.aborted) return;
      const asked = retryInMs(error);
      poll.failures++;
      const pause = asked ?? backoffMs(poll.failures, Math.min(spec.everyMs, 2000));
      poll.setFor = performance.now() + pause;
      if (spec.urgent) noteHealth(ctx, spec.repo, waitingReason(error));
      else if (poll.failures === 1 && asked === undefined)
        ctx.log.warn({ repo: spec.repo.name, reason: messageOf(error) }, 'a poll failed');
    } finally {
      poll.running = false;
    }
  }

  const loop: Loop = startLoop(
    async (signal) => {
      const contributed = await Promise.all(sources.map((source) => source()));
      const specs = [...ctx.repos.watched.flatMap((repo) => pollsOf(ctx, repo)), ...contributed.flat()];
      const now = performance.now();
      const fresh = (spec: PollSpec): Poll => ({
        spec,
        running: false,
        failures: 0,
        setFor: now + (spec.firstInMs ?? 0),
        startedAt: -Infinity,
        promptedAt: -Infinity,
      });
      polls = new Map(specs.map((spec) => [spec.key, Object.assign(polls.get(spec.key) ?? fresh(spec), { spec })]));
      const prompted = outOfTurn < MOST_OUT_OF_TURN ? [...polls.values()].find(isPromptedFeed) : undefined;
      if (!prompted && now < nextStartAt) return nextStartAt - now;
      const turns = [...polls.values()].map((poll) => ({
        poll,
        urgent: poll.spec.urgent,
        dueAt: dueAt(poll),
        isNew: poll.startedAt === -Infinity,
      }));
      const poll = prompted ?? nextPoll(turns, urgentStreak / lastOtherCost, now)?.poll;
      if (!poll) return Math.min(LONGEST_REST_MS, ...turns.map((turn) => turn.dueAt - now));
      urgentStreak = poll.spec.urgent ? urgentStreak + 1 : 0;
      if (!poll.spec.urgent) lastOtherCost = poll.spec.cost;
      outOfTurn = prompted ? outOfTurn + 1 : 0;
      const { pollGapMs, isShort } = poll.spec.budget;
      // Polls take half their share while other requests wait.
      nextStartAt = Math.max(now, nextStartAt) + poll.spec.cost * pollGapMs * (isShort ? 2 : 1);
      const started = run(poll, signal).finally(() => {
        running.delete(started);
        loop.wake();
      });
      running.add(started);
      return 0;
    },
    (error) => ctx.log.error({ reason: messageOf(error) }, 'polling failed'),
  );

  ctx.signals.on('state', () => {
    if (replanning) return;
    replanning = setTimeout(() => {
      replanning = null;
      loop.wake();
    }, REPLAN_AFTER_MS).unref();
  });
  ctx.signals.on('poll', (words) => {
    for (const [key, poll] of polls) if (`${key} `.startsWith(`${words} `)) poll.promptedAt = performance.now();
    loop.wake();
  });

  return {
    wake: loop.wake,
    async stop(): Promise<void> {
      await loop.stop();
      await Promise.all(running);
    },
  };
}

function noteHealth({ log, scrub }: Store, repo: PollSpec['repo'], problem: string | null): void {
  if (problem && !repo.problem) log.warn({ repo: repo.name, reason: problem }, 'cannot read GitHub; trying again');
  if (!problem && repo.problem) log.info({ repo: repo.name }, 'reading GitHub again');
  repo.problem = problem && scrub(problem);
}
