import { z } from 'zod';
import { closeAllSessions, closeSession, openSession } from './access/credentials.ts';
import { adminProcedure, publicProcedure, router } from './trpc.ts';

/** A socket keeps the role that it connected with, so the page connects again after signing in. */
export const sessionRouter = router({
  link: adminProcedure.mutation(({ ctx }) => ({ link: ctx.invitations.signInLink() })),

  signIn: publicProcedure
    .input(z.object({ code: z.string().max(200) }))
    .mutation(({ ctx: { store, peer, invitations }, input }) => {
      const name = peer?.login ?? peer?.name ?? 'page';
      return invitations.signIn.redeem(input.code, async () => ({ token: await openSession(store, name) }));
    }),

  me: publicProcedure.query(({ ctx: { caller } }): { role: 'admin' | 'viewer' | 'nobody'; name: string | null } =>
    'name' in caller ? { role: caller.role, name: caller.name } : { role: 'nobody', name: null },
  ),

  signOut: publicProcedure.mutation(async ({ ctx: { store, caller } }) => {
    if (caller.role === 'admin' && caller.session) await closeSession(store, caller.session);
  }),

  signOutAll: adminProcedure.mutation(({ ctx }) => {
    ctx.invitations.signIn.withdrawAll();
    return closeAllSessions(ctx.store, ctx.actor);
  }),
});
