import { type Loop, newToken, startLoop } from '@nightcrew/host';
import { type Config, checkReceivers, messageOf, UserError } from '@nightcrew/protocol';
import { startServer } from '../api/server.ts';
import { startWebhookServer } from '../api/webhook/server.ts';
import type { Database } from '../db/open.ts';
import { watchMaxItems } from '../features/backlog/max-items.ts';
import { backlogPolls } from '../features/backlog/polls.ts';
import { editOutbox } from '../features/board/edits/runner.ts';
import { boardPolls } from '../features/board/polls.ts';
import { enrolLocalWorker } from '../features/fleet/enrolment.ts';
import { startDailyDigest } from '../features/notify/daily.ts';
import { noticeOutbox } from '../features/notify/runner.ts';
import { startTidying } from '../features/operations/mirrors.ts';
import { startRetention } from '../features/operations/retention.ts';
import { commentPolls } from '../runs/messages/comments.ts';
import { startDispatcher } from '../runs/queue/dispatcher.ts';
import { startPlanner } from '../store/merge-planner.ts';
import type { Store } from '../store/store.ts';
import { enrolWorker } from '../store/workers.ts';
import { startPoller } from '../sync/poller.ts';
import { trackWatches } from '../sync/watches.ts';
import { workflowOutbox } from '../sync/writes/runner.ts';
import { type Cleanup, type ControllerOptions, openParts } from './parts.ts';
import { reconfigure } from './reconfigure.ts';

export interface RunningController {
  url: string;
  webhookUrl: string | null;
  adminToken: string;
  /** A token for the worker that runs beside the controller. */
  enrolLocalWorker(name: string): Promise<string>;
  /** A token for a further worker in this process. */
  enrolWorker(name: string): Promise<string>;
  signInLink(): string;
  /** Applies an edited configuration, or throws and keeps the present one. */
  reconfigure(config: Config): Promise<void>;
  /** Sets what `status` says about config.yaml. */
  reportConfig(problem: string | null): void;
  /** Resolves once `maxItems` items have gone as far as they can. */
  finished: Promise<void>;
  stop(): Promise<void>;
  /** Resolves once stopped. Rejects if the controller had to stop itself. */
  done: Promise<void>;
}

export async function startController(options: ControllerOptions): Promise<RunningController> {
  checkReceivers(options.config, process.env);
  const cleanups: Cleanup[] = [];
  const halt = new AbortController();
  const halted = new Promise<unknown>((resolve) =>
    halt.signal.addEventListener('abort', () => resolve(halt.signal.reason)),
  );
  const done = halted.then(async (reason) => {
    for (const cleanup of cleanups.reverse()) await cleanup();
    if (reason instanceof UserError) throw reason;
  });
  const stop = (): Promise<void> => {
    halt.abort();
    return done.catch(() => {});
  };

  try {
    const { ctx, database } = await openParts(options, halt.signal, cleanups);
    await ctx.sources.dropRemoved();
    const adminToken = newToken('admin');
    const server = await startServer(ctx, adminToken, options.tailscale ?? null);
    cleanups.push(server.close);
    const webhooks = options.webhookSecret ? await startWebhookServer(ctx, options.webhookSecret) : null;
    cleanups.push(() => webhooks?.close());
    const loops = [
      startDispatcher(ctx),
      workflowOutbox(ctx).start(),
      editOutbox(ctx).start(),
      noticeOutbox(ctx).start(),
      startDailyDigest(ctx),
      startPoller(ctx, [trackWatches(ctx), backlogPolls(ctx), boardPolls(ctx), commentPolls(ctx)]),
      startPlanner(ctx),
      startTidying(ctx),
      startRetention(ctx),
      startTending(ctx, database, halt),
    ];
    const finished = new Promise<void>((finish) => options.maxItems && loops.push(watchMaxItems(ctx, finish)));
    cleanups.push(() => Promise.all(loops.map((loop) => loop.stop())));
    await options.announce?.({ url: server.url, token: adminToken });
    server.markReady();
    return {
      url: server.url,
      webhookUrl: webhooks?.url ?? null,
      adminToken,
      enrolLocalWorker: (name) => enrolLocalWorker(ctx.db, name),
      enrolWorker: (name) => enrolWorker(ctx.db, name),
      signInLink: () => server.invitations.signInLink(),
      reconfigure: (config) => reconfigure(ctx, config),
      reportConfig(problem): void {
        ctx.configProblem = problem && ctx.scrub(problem);
      },
      finished,
      stop,
      done,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function startTending({ log }: Store, database: Database, halt: AbortController): Loop {
  const onError = (error: unknown): void => {
    if (error instanceof UserError) halt.abort(error);
    else log.warn({ reason: messageOf(error) }, 'the database is not answering');
  };
  return startLoop(database.tend, onError, database.firstTendInMs);
}
