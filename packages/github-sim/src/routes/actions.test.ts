import { expect, test } from 'vitest';
import { API, openShop, SHOP } from '../testing/shop.ts';

test("a commit's checks are the jobs of a workflow run, whose failed ones run again once it has ended", async () => {
  const { admin, reader, propose } = await openShop();
  const { sha } = await propose('work', { a: '1' });
  await admin.setCheckRun(SHOP, (await admin.call('GET', `${API}/commits/main`)).sha, { conclusion: 'success' });
  const failed = await admin.setCheckRun(SHOP, sha, { name: 'test', conclusion: 'failure' });
  const slow = await admin.setCheckRun(SHOP, sha, { name: 'lint' });

  const { workflow_runs: runs } = await admin.call('GET', `${API}/actions/runs?head_sha=${sha}`);
  expect(runs).toMatchObject([{ head_branch: 'work', status: 'in_progress', check_suite_id: failed.check_suite.id }]);
  const path = `${API}/actions/runs/${runs[0].id}`;
  expect(await admin.call('GET', `${API}/actions/jobs/${failed.id}`)).toMatchObject({ run_id: runs[0].id });
  await expect(admin.call('POST', `${path}/rerun-failed-jobs`)).rejects.toThrow(/403.*already running/);

  await admin.call('PATCH', `${API}/check-runs/${slow.id}`, { conclusion: 'success' });
  expect(await admin.call('GET', path)).toMatchObject({ status: 'completed', conclusion: 'failure', run_attempt: 1 });
  await expect(reader.call('POST', `${path}/rerun-failed-jobs`)).rejects.toThrow('403');
  await admin.call('POST', `${path}/rerun-failed-jobs`);
  expect((await admin.call('GET', `${path}/jobs`)).jobs).toMatchObject([
    { name: 'test', status: 'queued', run_attempt: 2 },
    { name: 'lint', conclusion: 'success' },
  ]);
  expect((await admin.call('GET', `${path}/jobs?filter=all`)).total_count).toBe(3);

  await admin.setCheckRun(SHOP, sha, { name: 'test', conclusion: 'success' });
  expect(await admin.call('GET', path)).toMatchObject({ conclusion: 'success', run_attempt: 2 });
  await expect(admin.call('POST', `${path}/rerun-failed-jobs`)).rejects.toThrow(/403.*cannot be retried/);
});
