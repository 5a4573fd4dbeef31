import { editRequestSchema, messageOf, UserError } from '@nightcrew/protocol';
import { z } from 'zod';
import { findEdit, queueEdit, recentEdits } from '../features/board/edits/store.ts';
import { SharedView } from '../store/shared-view.ts';
import { perController, type Store } from '../store/store.ts';
import { adminProcedure, router, viewerProcedure } from './trpc.ts';

const recentView = perController(
  (ctx: Store) =>
    new SharedView({
      read: () => recentEdits(ctx.db),
      listen: (changed) => ctx.signals.follow(['edits'], changed),
      onError: (error) => ctx.log.warn({ reason: messageOf(error) }, 'the edits could not be read'),
    }),
);

export const editsRouter = router({
  /** `late` only asks after an edit that was sent before the connection broke. */
  make: adminProcedure
    .input(editRequestSchema.extend({ late: z.boolean().default(false) }))
    .mutation(async ({ ctx, input }) => {
      const known = await findEdit(ctx.app.db, input.id);
      if (known) return known;
      if (input.late) throw new UserError('The connection broke before it reached the controller.');
      return queueEdit(ctx.app, input, ctx.actor);
    }),
  recent: viewerProcedure.subscription(({ ctx, signal }) => recentView(ctx.app).watch(signal)),
});
