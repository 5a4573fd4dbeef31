import { expect, test } from 'vitest';
import { applyEvents, ensureItem } from '../../apps/controller/src/store/items.ts';
import { transact } from '../../apps/controller/src/store/store.ts';
import { pollEvents } from '../../apps/controller/src/sync/feed.ts';
import { anIssue } from '../../apps/controller/src/testing/workflow.ts';
import { openController } from '../support/parts.ts';

test('autopilot that is added after a split reaches the parts that were started, and makes no item of another', async () => {
  const { ctx, repo, person } = await openController({ review: { agents: ['critic'] }, autopilot: { enabled: true } });
  const [watched] = ctx.repos.watched;
  for (const title of ['Whole', 'Started', 'Never started']) await person.openIssue(repo, { title });
  await pollEvents(ctx, watched);
  await transact(ctx, async (tx) => {
    const [whole, part] = [await ensureItem(tx, watched, 1), await ensureItem(tx, watched, 2)];
    Object.assign(whole.state, { phase: 'human', split: { step: 'waiting', parts: [], numbers: [2, 3] } });
    await applyEvents(tx, whole, [{ type: 'observed', subject: anIssue() }]);
    const delegated = { parent: 1, depth: 1, rank: null, role: null, grant: null, blockers: [] };
    await applyEvents(tx, part, [{ type: 'delegated', subject: anIssue({ number: 2 }), ...delegated }]);
  });
  await person.addLabels(repo, 1, 'autopilot');
  await pollEvents(ctx, watched);
  const items = await ctx.db.selectFrom('items').select('state').orderBy('number').execute();
  expect(items.map(({ state }) => state.autopilot)).toMatchObject([
    { by: 'maintainer', on: 1 },
    { by: 'maintainer', on: 1, inherited: true, through: [1] },
  ]);
});
