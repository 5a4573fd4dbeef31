import { hostname } from 'node:os';
import { commitSchema, UserError } from '@nightcrew/protocol';
import { z } from 'zod';
import { discardActiveTakeover, handBack, leaveTakeover } from '../features/takeover/end.ts';
import { beginTakeover, openTakeover } from '../features/takeover/take.ts';
import { itemName } from '../store/items.ts';
import { findItem } from '../store/lookup.ts';
import { takeoverWithToken } from '../store/takeovers.ts';
import { refusalOf } from './access/rules.ts';
import { adminProcedure, itemInput, router, sameProtocolProcedure } from './trpc.ts';

/** The taker makes the token, and stores it first, so that a lost reply loses no take-over. */
const withToken = z.object({ token: z.string().min(40).max(200) });

const pairedProcedure = sameProtocolProcedure.use(({ ctx: { caller }, next }) => {
  if (caller.role !== 'admin' && caller.role !== 'worker') throw new UserError(refusalOf(caller));
  return next({ ctx: { worker: caller.role === 'worker' ? caller.worker : null } });
});

// Calls with a token are mutations, to keep it out of URLs.
export const takeoverRouter = router({
  invite: adminProcedure.input(itemInput).mutation(async ({ ctx: { store, invitations, actor }, input }) => {
    const row = await findItem(store, input.item);
    const item = itemName(store, row);
    const { code } = invitations.takeover(row.id).issue();
    store.log.info({ item, by: actor }, 'made a take-over code');
    return { item, code, command: `nightcrew takeover '${item}' --code ${code}` };
  }),

  discard: adminProcedure
    .input(itemInput)
    .mutation(async ({ ctx: { store, actor }, input }) =>
      discardActiveTakeover(store, (await findItem(store, input.item)).id, actor),
    ),

  find: pairedProcedure.input(itemInput).query(async ({ ctx: { store }, input }) => {
    const row = await findItem(store, input.item);
    return { item: itemName(store, row), repoId: store.repos.get(row.repo_id).id, number: row.number };
  }),

  // An agent can read its worker's token, so that alone must take nothing. A person has to bring a code.
  begin: pairedProcedure
    .input(itemInput.extend({ ...withToken.shape, code: z.string().max(200).optional() }))
    .mutation(async ({ ctx: { store, worker, invitations }, input: { item, token, code } }) => {
      const row = await findItem(store, item);
      if (!worker) return beginTakeover(store, row.id, { token, machine: hostname(), workerId: null });
      if (!code) {
        throw new UserError(
          `On a worker this needs --code, since agents run there too. Get one with \`nightcrew takeover '${itemName(store, row)}' --invite\` on the controller, or from the item's page.`,
        );
      }
      const taker = { token, machine: worker.name, workerId: worker.id };
      return invitations.takeover(row.id).redeem(code, () => beginTakeover(store, row.id, taker));
    }),

  state: pairedProcedure.input(withToken).mutation(async ({ ctx, input }) => {
    const takeover = await takeoverWithToken(ctx.store, input.token);
    if (!takeover) return 'unknown';
    return takeover.ending ?? (takeover.holds ? 'holding' : 'reading');
  }),

  open: pairedProcedure.input(withToken).mutation(({ ctx, input }) => openTakeover(ctx.store, input.token)),

  handBack: pairedProcedure
    .input(withToken.extend({ commit: commitSchema.nullable(), edited: z.boolean() }))
    .mutation(({ ctx, input }) => handBack(ctx.store, input.token, input)),

  leave: pairedProcedure.input(withToken).mutation(({ ctx, input }) => leaveTakeover(ctx.store, input.token)),
});
