import { objectIdSchema, sendingIdSchema } from '@nightcrew/protocol';
import { z } from 'zod';
import { makePlan } from '../features/backlog/plan.ts';
import { cancelItem, queueIssue, retryItem, say, setPaused } from '../features/controls/actions.ts';
import { readDigest } from '../features/notify/digest.ts';
import { logOf } from '../runs/log.ts';
import { findMessage } from '../runs/messages/messages.ts';
import { readFleet } from '../runs/queue/fleet-view.ts';
import { readStatus } from '../runs/queue/status.ts';
import { historyOf, promptOf } from '../runs/records.ts';
import { boardRouter, detailsRouter, editsRouter } from './board-router.ts';
import { changesRouter } from './changes-router.ts';
import { fleetRouter } from './fleet-router.ts';
import { pageRouter, savedViewsRouter } from './page-router.ts';
import { previewRouter } from './preview-router.ts';
import { reviewRouter } from './review-router.ts';
import { sessionRouter } from './session-router.ts';
import { takeoverRouter } from './takeover-router.ts';
import { adminProcedure, itemInput, itemProcedure, router, viewerProcedure } from './trpc.ts';
import { workerRouter } from './worker-router.ts';

const LONGEST_WAIT_MS = 30_000;

const itemAdminProcedure = adminProcedure.concat(itemProcedure);

export const controllerRouter = router({
  status: viewerProcedure.query(({ ctx }) => readStatus(ctx.status)),
  digest: viewerProcedure
    .input(z.object({ since: z.iso.datetime() }))
    .query(({ ctx, input }) => readDigest(ctx.store, new Date(input.since), new Date())),
  // Not for viewers: it spends the GitHub quota.
  plan: adminProcedure
    .input(z.object({ repos: z.array(z.string()) }))
    .query(async ({ ctx, input }) => makePlan(ctx.queue, input.repos, await readFleet(ctx.store))),
  pause: adminProcedure.mutation(({ ctx }) => setPaused(ctx.store, true, ctx.actor)),
  resume: adminProcedure.mutation(({ ctx }) => setPaused(ctx.store, false, ctx.actor)),

  items: router({
    history: itemProcedure.query(({ ctx }) => historyOf(ctx.store, ctx.item)),
    logs: itemProcedure
      .input(
        z.object({
          after: z.int().min(0).default(0),
          waitMs: z.int().min(0).default(0),
          full: z.boolean().default(false),
        }),
      )
      .query(({ ctx, input, signal }) =>
        logOf(ctx.store, ctx.item.id, { ...input, waitMs: Math.min(input.waitMs, LONGEST_WAIT_MS) }, signal),
      ),
    prompt: itemAdminProcedure
      .input(z.object({ run: z.int32().nullish() }))
      .query(({ ctx, input }) => promptOf(ctx.store, ctx.item, input.run)),
    say: itemAdminProcedure
      .input(z.object({ text: z.string(), id: sendingIdSchema.optional() }))
      .mutation(({ ctx, input }) => say(ctx.store, ctx.item.id, ctx.actor, input.text, input.id)),
    /** Whether a message arrived, for a browser that lost the answer. */
    wasSaid: adminProcedure
      .input(z.object({ id: sendingIdSchema }))
      .query(async ({ ctx, input }) => (await findMessage(ctx.store, input.id)) !== undefined),
    cancel: itemAdminProcedure.mutation(({ ctx }) => cancelItem(ctx.store, ctx.item.id, ctx.actor)),
    queue: adminProcedure
      .input(itemInput.extend({ via: z.string().regex(/^[\w:.-]{1,60}$/) }))
      .mutation(({ ctx, input }) => queueIssue(ctx.store, input.item, `${ctx.actor} via ${input.via}`)),
    retry: itemAdminProcedure
      .input(z.object({ shown: z.object({ retry: z.string().max(100), head: objectIdSchema.optional() }).optional() }))
      .mutation(({ ctx, input }) => retryItem(ctx.store, ctx.item.id, ctx.actor, input.shown)),
  }),

  takeover: takeoverRouter,
  previews: previewRouter,
  fleet: fleetRouter,
  reviews: reviewRouter,
  session: sessionRouter,
  page: pageRouter,
  savedViews: savedViewsRouter,
  board: boardRouter,
  edits: editsRouter,
  details: detailsRouter,
  changes: changesRouter,
  worker: workerRouter,
});
