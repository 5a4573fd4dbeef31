import { z } from 'zod';
import { makePlan } from '../features/backlog/plan.ts';
import { cancelItem, retryItem, setPaused } from '../features/controls/actions.ts';
import { queueIssue } from '../features/controls/queue-issue.ts';
import { say } from '../features/controls/say.ts';
import { readDigest } from '../features/notify/digest.ts';
import { logOf } from '../runs/log.ts';
import { readFleet } from '../runs/queue/fleet-view.ts';
import { readStatus } from '../runs/queue/status.ts';
import { historyOf, promptOf } from '../runs/records.ts';
import { boardRouter } from './board-router.ts';
import { detailsRouter } from './details-router.ts';
import { editsRouter } from './edits-router.ts';
import { fleetRouter } from './fleet-router.ts';
import { itemInput, itemProcedure } from './items.ts';
import { pageRouter } from './page-router.ts';
import { reviewRouter } from './review-router.ts';
import { savedViewsRouter } from './saved-views-router.ts';
import { sessionRouter } from './session-router.ts';
import { takeoverRouter } from './takeover-router.ts';
import { adminProcedure, router, viewerProcedure } from './trpc.ts';
import { workerRouter } from './worker-router.ts';

const LONGEST_WAIT_MS = 30_000;

const itemAdminProcedure = adminProcedure.concat(itemProcedure);

export const controllerRouter = router({
  status: viewerProcedure.query(({ ctx }) => readStatus(ctx.app)),
  digest: viewerProcedure
    .input(z.object({ since: z.iso.datetime() }))
    .query(({ ctx, input }) => readDigest(ctx.app, new Date(input.since), new Date())),
  // Not for viewers: it spends the GitHub quota.
  plan: adminProcedure
    .input(z.object({ repos: z.array(z.string()) }))
    .query(async ({ ctx, input }) => makePlan(ctx.app, input.repos, await readFleet(ctx.app))),
  pause: adminProcedure.mutation(({ ctx }) => setPaused(ctx.app, true, ctx.actor)),
  resume: adminProcedure.mutation(({ ctx }) => setPaused(ctx.app, false, ctx.actor)),

  items: router({
    history: itemProcedure.query(({ ctx }) => historyOf(ctx.app, ctx.item)),
    logs: itemProcedure
      .input(
        z.object({
          after: z.int().min(0).default(0),
          waitMs: z.int().min(0).default(0),
          full: z.boolean().default(false),
        }),
      )
      .query(({ ctx, input, signal }) =>
        logOf(ctx.app, ctx.item.id, { ...input, waitMs: Math.min(input.waitMs, LONGEST_WAIT_MS) }, signal),
      ),
    prompt: itemAdminProcedure
      .input(z.object({ run: z.int32().nullish() }))
      .query(({ ctx, input }) => promptOf(ctx.app, ctx.item, input.run)),
    say: itemAdminProcedure
      .input(z.object({ text: z.string() }))
      .mutation(({ ctx, input }) => say(ctx.app, ctx.item.id, ctx.actor, input.text)),
    cancel: itemAdminProcedure.mutation(({ ctx }) => cancelItem(ctx.app, ctx.item.id, ctx.actor)),
    queue: adminProcedure
      .input(itemInput.extend({ via: z.string().regex(/^[\w:.-]{1,60}$/) }))
      .mutation(({ ctx, input }) => queueIssue(ctx.app, input.item, `${ctx.actor} via ${input.via}`)),
    retry: itemAdminProcedure.mutation(({ ctx }) => retryItem(ctx.app, ctx.item.id, ctx.actor)),
  }),

  takeover: takeoverRouter,
  fleet: fleetRouter,
  reviews: reviewRouter,
  session: sessionRouter,
  page: pageRouter,
  savedViews: savedViewsRouter,
  board: boardRouter,
  edits: editsRouter,
  details: detailsRouter,
  worker: workerRouter,
});
