import { checkoutReviewSchema, requestIdSchema } from '@nightcrew/protocol';
import { z } from 'zod';
import { askAboutCheckout, cancelCheckout, checkoutProgress } from '../features/review/asked-checkouts.ts';
import { askAboutPull, pullProgress } from '../features/review/asked-pulls.ts';
import { findItem } from '../store/lookup.ts';
import { adminProcedure, itemInput, router } from './trpc.ts';

const pullProcedure = adminProcedure.input(itemInput);
const requestProcedure = adminProcedure.input(z.object({ id: requestIdSchema }));

/** Not for a worker's token, which its agents can read: a reviewer can be told to quote the files of its machine. */
export const reviewRouter = router({
  askAboutPull: pullProcedure.mutation(({ ctx, input }) => askAboutPull(ctx.store, input.item, ctx.actor)),
  ofPull: pullProcedure
    .input(z.object({ round: z.int32() }))
    .query(async ({ ctx, input }) => pullProgress(ctx.status, await findItem(ctx.store, input.item), input.round)),

  askAboutCheckout: adminProcedure
    .input(checkoutReviewSchema)
    .mutation(({ ctx, input }) => askAboutCheckout(ctx.store, input, ctx.actor)),
  ofCheckout: requestProcedure.query(({ ctx, input }) => checkoutProgress(ctx.status, input.id)),
  cancelCheckout: requestProcedure.mutation(({ ctx, input }) => cancelCheckout(ctx.store, input.id, ctx.actor)),
});
