import { z } from 'zod';
import { followTranscript, readTail } from '../features/page/transcript.ts';
import { viewsOf } from '../features/page/views.ts';
import { itemProcedure } from './items.ts';
import { router, viewerProcedure } from './trpc.ts';

const runProcedure = itemProcedure.input(z.object({ run: z.int32() }));

export const pageRouter = router({
  overview: viewerProcedure.subscription(({ ctx, signal }) => viewsOf(ctx.app).overview.watch(signal)),
  item: itemProcedure.subscription(({ ctx, signal }) => viewsOf(ctx.app).watchItem(ctx.item.id, signal)),
  transcript: runProcedure.subscription(({ ctx, input, signal }) =>
    followTranscript(ctx.app, ctx.item.id, input.run, signal),
  ),
  earlierTranscript: runProcedure
    .input(z.object({ before: z.int32() }))
    .query(({ ctx, input }) => readTail(ctx.app, ctx.item.id, input.run, { before: input.before })),
});
