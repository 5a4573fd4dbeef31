import { z } from 'zod';
import { watchItemView } from '../features/page/item-view.ts';
import { followTranscript, readTail } from '../features/page/transcript.ts';
import { itemProcedure, router, viewerProcedure } from './trpc.ts';

const runProcedure = itemProcedure.input(z.object({ run: z.int32() }));

export const pageRouter = router({
  overview: viewerProcedure.subscription(({ ctx, signal }) => ctx.views.overview.watch(signal)),
  item: itemProcedure.subscription(({ ctx, signal }) => watchItemView(ctx.store, ctx.views.items, ctx.item.id, signal)),
  transcript: runProcedure.subscription(({ ctx, input, signal }) =>
    followTranscript(ctx.store, ctx.item.id, input.run, signal),
  ),
  earlierTranscript: runProcedure
    .input(z.object({ before: z.int32() }))
    .query(({ ctx, input }) => readTail(ctx.store, ctx.item.id, input.run, { before: input.before })),
});
