import { lineAnchorSchema, objectIdSchema, UserError } from '@nightcrew/protocol';
import { z } from 'zod';
import { placeAnchors, readBlob, readChange } from '../features/changes/read.ts';
import { findWork } from '../features/changes/work.ts';
import { hunksBetween, patchBetween } from '../git/diff.ts';
import { locate } from '../store/lookup.ts';
import { adminProcedure, itemInput, router } from './trpc.ts';

const LONGEST_PATCH = 20_000_000;
/** More lines than a file that can be compared has. */
const WHOLE_FILE = 5_000_000;
const MOST_ANCHORS = 500;

// None is for viewers. Agents run on machines that may view, and must not read another repository's code or a held secret.
const mirrorProcedure = adminProcedure
  .input(itemInput)
  .use(({ ctx, input, next }) => next({ ctx: { mirror: locate(ctx.store, input.item).repo.mirror } }));

const wanted = z.object({
  showing: z.enum(['published', 'unpublished']).optional(),
  since: objectIdSchema.optional(),
  commit: objectIdSchema.optional(),
});
const seenPull = z.object({
  number: z.int32().min(1),
  head: objectIdSchema,
  baseBranch: z.string().regex(/^[^\s:*]{1,255}$/),
  open: z.boolean(),
});

export const changesRouter = router({
  /** Null while there is no change. */
  read: mirrorProcedure.input(wanted.extend({ pull: seenPull.optional() })).query(async ({ ctx, input }) => {
    const work = await findWork(ctx.store, input.item, input.pull);
    return work && readChange(work, input);
  }),
  patch: mirrorProcedure.input(wanted.extend({ binary: z.boolean().optional() })).query(async ({ ctx, input }) => {
    const work = await findWork(ctx.store, input.item, undefined, true);
    if (!work) throw new UserError(`Nightcrew has no change for ${input.item}. "status" shows what is under way.`);
    const change = await readChange(work, input);
    return { ...change, patch: await patchBetween(ctx.mirror, change.from, change.to, LONGEST_PATCH, input.binary) };
  }),
  hunks: mirrorProcedure
    .input(z.object({ old: objectIdSchema.nullable(), new: objectIdSchema.nullable(), whole: z.boolean() }))
    .query(({ ctx, input }) => hunksBetween(ctx.mirror, input.old, input.new, input.whole ? WHOLE_FILE : undefined)),
  blob: mirrorProcedure
    .input(z.object({ id: objectIdSchema }))
    .query(({ ctx, input }) => readBlob(ctx.mirror, input.id)),
  places: mirrorProcedure
    .input(
      z.object({
        base: objectIdSchema,
        from: objectIdSchema,
        to: objectIdSchema,
        anchors: z.array(lineAnchorSchema.extend({ removed: z.boolean().optional() })).max(MOST_ANCHORS),
      }),
    )
    .query(({ ctx, input }) => placeAnchors(ctx.mirror, input, input.anchors)),
});
