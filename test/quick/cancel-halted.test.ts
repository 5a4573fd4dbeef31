import { expect, test } from 'vitest';
import { json } from '../../apps/controller/src/db/sql.ts';
import { cancelItem } from '../../apps/controller/src/features/controls/actions.ts';
import { readItem } from '../../apps/controller/src/store/items.ts';
import { itemAbout } from '../../apps/controller/src/store/lookup.ts';
import { relist } from '../../apps/controller/src/sync/feed.ts';
import { awaitsGreen } from '../../apps/controller/src/workflow/merge/halts.ts';
import { openController } from '../support/parts.ts';

test('`cancel` keeps autopilot from resuming on a green check', async () => {
  const { ctx, repo, owner } = await openController({ review: { agents: ['critic'] }, autopilot: { enabled: true } });
  const [watched] = ctx.repos.watched;
  await owner.commit(repo, 'work', { 'a.txt': 'a\n' });
  const number = await owner.openPull(repo, { head: 'work' });
  await owner.addLabels(repo, number, 'autopilot');
  await relist(ctx, watched);
  const { id, state } = await itemAbout(ctx.db, watched, number);
  const halted = { ...state, phase: 'human', halt: { reason: 'a check fails', resume: '', green: [] } };
  await ctx.db
    .updateTable('items')
    .set({ state: json(halted) })
    .where('id', '=', id)
    .execute();

  expect(await cancelItem(ctx, id, 'admin')).toContain('will not resume');
  expect(awaitsGreen((await readItem(ctx.db, id)).state)).toBe(false);
  await expect(cancelItem(ctx, id, 'admin')).rejects.toThrow('no job to cancel');
});
