import { z } from 'zod';
import { findItem } from '../store/lookup.ts';
import { viewerProcedure } from './trpc.ts';

/** `item` is what a person typed: `owner/repo#N`, a URL or a number. */
export const itemInput = z.object({ item: z.string().max(2000) });

export const itemProcedure = viewerProcedure
  .input(itemInput)
  .use(async ({ ctx, input, next }) => next({ ctx: { item: await findItem(ctx.app, input.item) } }));
