import { describe, expect, test } from 'vitest';
import { API, openShop, SHOP } from '../testing/shop.ts';

const LINES = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join('');

describe('pull requests', () => {
  test('opening refuses a duplicate, an empty and a missing branch', async () => {
    const { writer, propose } = await openShop();
    await propose('work', { a: '1' });
    await expect(writer.openPull(SHOP, { head: 'acme:work' })).rejects.toThrow('already exists for acme:work');
    await expect(writer.openPull(SHOP, { head: 'main', base: 'work' })).rejects.toThrow('No commits between');
    await expect(writer.openPull(SHOP, { head: 'gone' })).rejects.toThrow('"code":"invalid","field":"head"');
    await writer.addLabels(SHOP, 1, 'undescribed');
    expect(await writer.list(`${API}/pulls?head=acme:work`)).toHaveLength(1);
    expect(await writer.list(`${API}/pulls?head=acme:other`)).toEqual([]);
    expect(await writer.list(`${API}/pulls?base=other`)).toEqual([]);
    expect(await writer.issue(SHOP, 1)).toHaveProperty('pull_request');
  });

  test('the head, its ref, files and commits follow a push', async () => {
    const { writer, propose } = await openShop({ old: LINES, gone: 'bye\n' });
    const { path } = await propose('功能/a+b#1', { 'new file': 'hello\n', binary: '\0' });
    const sha = await writer.commit(SHOP, '功能/a+b#1', { old: null, moved: LINES, gone: null });
    expect(await writer.pull(SHOP, 1)).toMatchObject({ head: { sha }, commits: 2, additions: 1, deletions: 1 });
    expect((await writer.call('GET', `${API}/git/ref/pull/1/head`)).object.sha).toBe(sha);
    expect((await writer.list(`${path}/commits`)).at(-1).sha).toBe(sha);
    expect(await writer.list(`${path}/files`)).toMatchObject([
      { filename: 'binary', additions: 0 },
      { filename: 'gone', status: 'removed', patch: '@@ -1 +0,0 @@\n-bye' },
      { filename: 'moved', status: 'renamed', previous_filename: 'old' },
      { filename: 'new file', status: 'added', patch: '@@ -0,0 +1 @@\n+hello' },
    ]);
  });

  test('deleting a branch closes its pull request, and moves those stacked on a merged one', async () => {
    const { writer, propose } = await openShop();
    await propose('lower', { a: '1' });
    await propose('upper', { b: '1' }, { base: 'lower' });
    await writer.merge(SHOP, 1);
    await writer.call('DELETE', `${API}/git/refs/heads/lower`);
    expect(await writer.pull(SHOP, 2)).toMatchObject({ state: 'open', base: { ref: 'main' }, changed_files: 1 });
    await writer.call('DELETE', `${API}/git/refs/heads/upper`);
    expect(await writer.pull(SHOP, 2)).toMatchObject({ state: 'closed', merged: false });
    expect((await writer.request('PATCH', `${API}/pulls/2`, { state: 'open' })).status).toBe(422);
  });
});

describe('merging', () => {
  test.each([
    ['merge', 2, 'Merge pull request #2 from acme/work'],
    ['squash', 1, 'Change a (#2)'],
    ['rebase', 1, 'Change a'],
  ])('%s keeps both sides and closes the issue', async (method, parents, subject) => {
    const { admin, propose } = await openShop();
    await admin.openIssue(SHOP, { title: 'Wanted' });
    await propose('work', { a: 'head' }, { body: 'Closes #1' });
    await admin.commit(SHOP, 'main', { b: 'base' });
    const sha = await admin.merge(SHOP, 2, method);

    const tip = await admin.call('GET', `${API}/commits/main`);
    expect([tip.sha, tip.parents.length, tip.commit.message.split('\n')[0]]).toEqual([sha, parents, subject]);
    expect([await admin.readFile(SHOP, 'a'), await admin.readFile(SHOP, 'b')]).toEqual(['head', 'base']);
    expect(await admin.pull(SHOP, 2)).toMatchObject({ state: 'closed', merged: true, merge_commit_sha: sha });
    expect(await admin.list(`${API}/issues/2/events`)).toMatchObject([{ event: 'merged' }, { event: 'closed' }]);
    expect((await admin.issue(SHOP, 1)).state).toBe('closed');
  });

  test('closing keywords work only on the default branch', async () => {
    const { admin, propose } = await openShop();
    await admin.openIssue(SHOP, { title: 'Wanted' });
    await admin.commit(SHOP, 'next', { n: '1' }, { message: 'Fix #1' });
    await propose('work', { a: '1' }, { base: 'next', body: 'Closes #1' });
    await admin.merge(SHOP, 2);
    expect((await admin.issue(SHOP, 1)).state).toBe('open');
    await admin.merge(SHOP, await admin.openPull(SHOP, { head: 'next' }));
    expect((await admin.issue(SHOP, 1)).state).toBe('closed');
  });

  test('a stale head, a conflict, a draft and a triager are refused', async () => {
    const { admin, triager, propose } = await openShop({ a: 'base\n' });
    const { path, sha } = await propose('work', { a: 'head\n' });
    const mergeable = async () => (await admin.pull(SHOP, 1)).mergeable;
    expect([await mergeable(), await mergeable()]).toEqual([null, true]);
    expect((await triager.request('PUT', `${path}/merge`)).status).toBe(403);
    await admin.commit(SHOP, 'work', { b: '1' });
    expect((await admin.request('PUT', `${path}/merge`, { sha })).status).toBe(409);
    await admin.commit(SHOP, 'main', { a: 'moved\n' });
    expect([await mergeable(), await mergeable()]).toEqual([null, false]);
    expect((await admin.request('PUT', `${path}/merge`)).status).toBe(405);
    expect((await admin.request('PUT', `${path}/update-branch`)).status).toBe(422);
    await propose('early', { c: '1' }, { draft: true });
    await expect(admin.merge(SHOP, 2)).rejects.toThrow(/405.*draft/);
  });

  test('of two merges at once, one wins', async () => {
    const { admin, propose } = await openShop();
    const { path } = await propose('work', { a: '1' });
    const replies = await Promise.all([admin.request('PUT', `${path}/merge`), admin.request('PUT', `${path}/merge`)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 405]);
  });

  test('updating a branch merges the base into the expected head', async () => {
    const { admin, propose } = await openShop();
    const { path, sha } = await propose('work', { a: '1' });
    const base = await admin.commit(SHOP, 'main', { b: '2' });
    expect((await admin.request('PUT', `${path}/update-branch`, { expected_head_sha: base })).status).toBe(422);
    expect((await admin.request('PUT', `${path}/update-branch`, { expected_head_sha: sha })).status).toBe(202);
    const { head } = await admin.pull(SHOP, 1);
    expect((await admin.call('GET', `${API}/commits/${head.sha}`)).parents).toMatchObject([{ sha }, { sha: base }]);
  });
});

describe('reviews', () => {
  test('an author may only comment', async () => {
    const { admin, writer, propose } = await openShop();
    const { path, sha } = await propose('work', { a: '1' });
    await expect(writer.review(SHOP, 1, 'APPROVE')).rejects.toThrow('your own pull request');
    await expect(writer.review(SHOP, 1, 'REQUEST_CHANGES', 'No')).rejects.toThrow('your own pull request');
    await writer.review(SHOP, 1, 'COMMENT', 'Note');
    const { id } = await admin.call('POST', `${path}/reviews`, { body: 'Thinking' });
    expect(await writer.list(`${path}/reviews`)).toMatchObject([{ state: 'COMMENTED', commit_id: sha }]);
    await admin.call('POST', `${path}/reviews/${id}/events`, { event: 'APPROVE' });
    expect((await writer.list(`${path}/reviews`))[1].state).toBe('APPROVED');
    expect((await admin.call('PUT', `${path}/reviews/${id}/dismissals`, { message: 'Old' })).state).toBe('DISMISSED');
  });

  test('one comment outside the diff loses the whole review', async () => {
    const { admin, writer, propose } = await openShop({ a: LINES });
    const { path, sha } = await propose('work', { a: LINES.replace('line 10', 'ten') });
    const at = (line) => ({ path: 'a', line, body: `About ${line}` });
    const review = (...lines) =>
      admin.request('POST', `${path}/reviews`, { event: 'COMMENT', comments: lines.map(at) });
    expect((await review(10, 14)).status).toBe(422);
    expect((await admin.request('POST', `${path}/comments`, { ...at(6), commit_id: sha })).status).toBe(422);
    expect(await admin.list(`${path}/reviews`)).toEqual([]);

    await review(13);
    const { id } = await admin.call('POST', `${path}/comments`, { ...at(7), commit_id: sha });
    await writer.call('POST', `${path}/comments/${id}/replies`, { body: 'Done' });
    const expected = [{ line: 13 }, { line: 7 }, { line: 7, in_reply_to_id: id, body: 'Done' }];
    expect(await admin.list(`${path}/comments`)).toMatchObject(expected);
    expect(await admin.list(`${API}/pulls/comments`)).toMatchObject(expected);
  });
});
