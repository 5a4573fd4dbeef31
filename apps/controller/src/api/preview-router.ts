import { UserError } from '@nightcrew/protocol';
import { readPreviewView } from '../features/previews/view.ts';
import { viewOf } from '../store/shared-view.ts';
import { adminProcedure, itemProcedure, router } from './trpc.ts';

const procedure = adminProcedure.concat(itemProcedure);

export const previewRouter = router({
  watch: procedure.subscription(({ ctx: { store, previews, item }, signal }) =>
    viewOf(store, ['preview', 'state'], () => readPreviewView(store, previews, item.id)).watch(signal),
  ),

  start: procedure.mutation(({ ctx }) => ctx.previews.start(ctx.item, ctx.actor)),

  stop: procedure.mutation(({ ctx }) =>
    ctx.previews.of(ctx.item.id)?.end({ failed: false, reason: 'It was stopped by hand.' }),
  ),

  /** A link that lets one browser in, for as long as the caller stays signed in. */
  link: procedure.mutation(async ({ ctx: { previews, sites, item, caller } }) => {
    const preview = previews.of(item.id);
    if (!preview?.listening || preview.ending) throw new UserError('The preview is not running.');
    return { link: await sites.linkTo(preview, (caller.role === 'admin' && caller.session) || null) };
  }),
});
