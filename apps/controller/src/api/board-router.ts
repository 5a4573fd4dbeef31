import { projectOn } from '@nightcrew/forge';
import { z } from 'zod';
import { findProject } from '../features/board/lookup.ts';
import { changeSource, checkConnection, sourceChange } from '../features/board/settings.ts';
import { watchBoard } from '../features/board/updates.ts';
import { adminProcedure, router, viewerProcedure } from './trpc.ts';

export const boardRouter = router({
  updates: viewerProcedure.subscription(({ ctx, signal }) => watchBoard(ctx.app, signal)),
  changeSource: adminProcedure
    .input(sourceChange)
    .mutation(({ ctx, input }) => changeSource(ctx.app, input, ctx.actor)),
  // These two are not for viewers: they spend the GitHub quota.
  checkRepo: adminProcedure
    .input(z.object({ name: z.string().max(2000) }))
    .query(({ ctx, input }) => checkConnection(ctx.app, input.name)),
  projectViews: adminProcedure.input(z.object({ project: z.string().max(200) })).query(({ ctx, input }) => {
    findProject(ctx.app, input.project);
    return projectOn(ctx.app.forge, input.project).views();
  }),
});
