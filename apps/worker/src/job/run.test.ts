import { expect, test } from 'vitest';
import { eventually, finished, Rig } from '../testing/rig.ts';

test('the next author waits for a judge to leave the worktree', async () => {
  const rig = await Rig.create();
  await rig.startWorker();
  const judge = await rig.lease('hold; echo judge >> ~/order; result reviewed', { access: 'read', stage: 'review' });
  await eventually(() => rig.has('holding'));
  const author = await rig.lease('echo author >> ~/order; echo x > x');
  // A job on another item shows that the author has had the time to run.
  await rig.run('echo y > y', { item: 2 });
  await rig.write('go', '');
  await finished(judge);
  expect(await rig.git('show', `${(await finished(author)).head}:x`)).toBe('x');
  expect(await rig.read('order')).toBe('judge\nauthor\n');
});

test('reviewers of one item run side by side', async () => {
  const rig = await Rig.create();
  await rig.startWorker();
  const first = await rig.lease('hold; result reviewed', { access: 'review' });
  await eventually(() => rig.has('holding'));
  expect((await rig.run('result reviewed', { access: 'review' })).report.kind).toBe('result');
  expect(first.reports).toEqual([]);
  await rig.write('go', '');
  await finished(first);
});
