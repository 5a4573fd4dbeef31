import { z } from 'zod';
import { readDetails } from '../features/board/details.ts';
import { router, viewerProcedure } from './trpc.ts';

const key = z.string().regex(/^[\w.-]{1,100}\/[\w.-]{1,100}#[1-9]\d{0,8}$/, 'An item is named owner/repo#N.');

export const detailsRouter = router({
  read: viewerProcedure
    .input(z.object({ key }))
    .query(({ ctx, input }) => readDetails(ctx.app, input.key, ctx.caller.role === 'admin' ? 'admin' : 'viewer')),
});
