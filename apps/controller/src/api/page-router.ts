import { UserError } from '@nightcrew/protocol';
import { z } from 'zod';
import { readItemFiles } from '../features/page/files.ts';
import { watchItemView } from '../features/page/item-view.ts';
import { followTranscript, readTail } from '../features/page/transcript.ts';
import type { Db } from '../store/schema.ts';
import { viewOf } from '../store/shared-view.ts';
import { adminProcedure, itemProcedure, router, viewerProcedure } from './trpc.ts';

const runProcedure = itemProcedure.input(z.object({ run: z.int32() }));

export const pageRouter = router({
  overview: viewerProcedure.subscription(({ ctx, signal }) => ctx.views.overview.watch(signal)),
  overviewAge: viewerProcedure.subscription(({ ctx, signal }) => ctx.views.overview.ages(signal)),
  item: itemProcedure.subscription(({ ctx, signal }) => watchItemView(ctx.store, ctx.views.items, ctx.item.id, signal)),
  files: itemProcedure.subscription(({ ctx: { store, views, item }, signal }) =>
    viewOf(store, item.id, () => readItemFiles(store, views.fileLinks, item.id)).watch(signal),
  ),
  transcript: runProcedure.subscription(({ ctx, input, signal }) =>
    followTranscript(ctx.store, ctx.item.id, input.run, signal),
  ),
  earlierTranscript: runProcedure
    .input(z.object({ before: z.int32() }))
    .query(({ ctx, input }) => readTail(ctx.store, ctx.item.id, input.run, { before: input.before })),
});

const MOST_VIEWS = 200;

const name = z.string().trim().min(1).max(100);
/** A view is whatever the page keeps in its address, so new options need nothing here. */
const address = z
  .string()
  .max(10_000)
  .regex(/^\/[a-z]+(\?\S*)?$/);

async function namesIn(db: Db): Promise<string[]> {
  return (await db.selectFrom('saved_views').select('name').execute()).map((view) => view.name);
}

export const savedViewsRouter = router({
  list: viewerProcedure.query(({ ctx }) =>
    ctx.store.db.selectFrom('saved_views').select(['name', 'address']).execute(),
  ),

  /** Without `replace`, it leaves alone a view that another browser has just saved under the name. */
  save: adminProcedure
    .input(z.object({ name, address, replace: z.boolean().default(false) }))
    .mutation(async ({ ctx, input: { replace, ...view } }) => {
      const names = await namesIn(ctx.store.db);
      if (names.includes(view.name)) {
        if (!replace) throw taken(view.name);
        await ctx.store.db.updateTable('saved_views').set(view).where('name', '=', view.name).execute();
      } else if (names.length < MOST_VIEWS) await ctx.store.db.insertInto('saved_views').values(view).execute();
      else throw new UserError(`There is room for ${MOST_VIEWS} saved views. Delete one first.`);
    }),

  rename: adminProcedure.input(z.object({ name, to: name })).mutation(async ({ ctx, input }) => {
    const names = await namesIn(ctx.store.db);
    if (!names.includes(input.name)) throw new UserError(`No view is called ${input.name} any more.`);
    if (input.to !== input.name && names.includes(input.to)) throw taken(input.to);
    await ctx.store.db.updateTable('saved_views').set({ name: input.to }).where('name', '=', input.name).execute();
  }),

  remove: adminProcedure.input(z.object({ name })).mutation(async ({ ctx, input }) => {
    await ctx.store.db.deleteFrom('saved_views').where('name', '=', input.name).execute();
  }),
});

function taken(viewName: string): UserError {
  return new UserError(`There is already a view called ${viewName}. Choose another name.`);
}
