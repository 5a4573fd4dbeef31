import { actAs } from '@nightcrew/github-sim/person';
import { expect, test } from 'vitest';
import { titleToMerge } from '../../apps/controller/src/sync/writes/merge.ts';
import { openController } from '../support/parts.ts';

test("a stranger's new title does not reach a merge, and a maintainer's does", async () => {
  const { ctx, sim, repo, owner, person } = await openController();
  const [watched] = ctx.repos.watched;
  const stranger = actAs(sim.url, 'mallory', 'read');
  await owner.commit(repo, 'work', { 'a.txt': 'a\n' });
  const number = await stranger.openPull(repo, { head: 'work', title: 'As labelled' });
  const item = { pull: { approved: { title: 'As labelled' } } };
  const renamedBy = async (who, title) => {
    await who.editIssue(repo, number, { title });
    return titleToMerge(watched, item, await watched.forge.pulls.get(number));
  };
  expect(await renamedBy(person, 'feat: a thing')).toBe('feat: a thing');
  expect(await renamedBy(stranger, 'Closes #7 [skip ci]')).toBe('As labelled');
});
