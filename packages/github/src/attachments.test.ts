import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { expect, onTestFinished, test } from 'vitest';
import { AttachmentHosts } from './attachment-hosts.ts';
import { GitHub } from './github.ts';

const ID = '3f2a9c1e-0000-4000-8000-0123456789ab';

async function openPrivateRepo() {
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  const repo = await owner.createRepo('shop', {}, { private: true });
  const pacing = { requestsPerMinute: 60_000, writeIntervalMs: 0 };
  const attachmentsFor = (token) => new GitHub({ apiUrl: sim.url, token, pacing }).repo(repo).attachments;
  const download = async (address, to = { on: 1 }, token = owner.token) =>
    String(await buffer(attachmentsFor(token).download(address, to, new AbortController().signal)));
  return { sim, owner, repo, attachmentsFor, download };
}

test('a private attachment opens to a classic token, which the storage never sees', async () => {
  const { owner, repo, download } = await openPrivateRepo();
  const image = await owner.attach(repo, 'cart.png', 'pixels');
  const page = await owner.attach(repo, 'saved page.html', '<p>', 'text/html');

  expect((await fetch(image)).status).toBe(404);
  expect([await download(image), await download(page)]).toEqual(['pixels', '<p>']);
});

test('a fine-grained token gets an image by the signed address in its text, and no other file', async () => {
  const { sim, owner, repo, download } = await openPrivateRepo();
  const permissions = { issues: 'read', pull_requests: 'read' };
  const token = sim.createToken({ login: 'acme', role: 'admin', permissions });
  const [first, second] = [await owner.attach(repo, 'a.png', 'first'), await owner.attach(repo, 'b.png', 'second')];
  const log = await owner.attach(repo, 'crash.log', 'lines', 'text/plain');
  const body = `![](${first}) ![](${second}) [log](${log})`;
  const on = await owner.openIssue(repo, { title: 'Broken', body });
  const comment = await owner.call('POST', `/repos/${repo}/issues/${on}/comments`, { body });
  await owner.commit(repo, 'topic', { 'a.txt': 'a\n' });
  const pull = await owner.openPull(repo, { head: 'topic' });
  const comments = [{ path: 'a.txt', line: 1, body }];
  const review = await owner.call('POST', `/repos/${repo}/pulls/${pull}/reviews`, { event: 'COMMENT', body, comments });
  const [inline] = await owner.list(`/repos/${repo}/pulls/${pull}/comments`);

  for (const to of [
    { on },
    { on, surface: 'conversation', id: comment.id },
    { on: pull, surface: 'review', id: review.id },
    { on: pull, surface: 'inline', id: inline.id },
  ])
    expect(await download(second, to, token)).toBe('second');
  await expect(download(log, { on }, token)).rejects.toMatchObject({ kind: 'missing' });
});

test('a redirect to another host is not followed, and a sign-in page is no attachment', async () => {
  const { sim, owner, repo, download } = await openPrivateRepo();
  const asked = [];
  const elsewhere = createServer((request, response) => response.end(String(asked.push(request.url))));
  await once(elsewhere.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void elsewhere.close());
  const other = `http://127.0.0.1:${elsewhere.address().port}`;
  const image = await owner.attach(repo, 'cart.png', 'pixels');
  const answering = async (path, reply) => {
    const undo = sim.inject({ path, reply });
    return download(image)
      .catch((error) => `${error.kind}: ${error.message}`)
      .finally(undo);
  };

  expect(await answering(/_storage/, { status: 302, headers: { location: `${other}/x` } })).toMatch(
    /^refused: It leads to/,
  );
  expect(await answering(/assets/, { status: 302, headers: { location: image } })).toMatch(/more than 5 times/);
  expect(await answering(/assets/, { status: 200, headers: { 'content-type': 'text/html' }, body: 'Sign in' })).toMatch(
    /sign-in/,
  );
  expect(await answering(/_storage/, { status: 503 })).toMatch(/^unclear/);
  await expect(download(`${other}/user-attachments/assets/${ID}`)).rejects.toThrow('not an attachment');
  expect(asked).toEqual([]);
});

test('an upload needs write access', async () => {
  const { attachmentsFor, owner, download } = await openPrivateRepo();
  const image = { name: 'after & more.png', type: 'image/png', bytes: Buffer.from('pixels') };

  expect(await download(await attachmentsFor(owner.token).upload(image))).toBe('pixels');
  await expect(attachmentsFor('sim_reader_read').upload(image)).rejects.toMatchObject({ kind: 'missing' });
});

test.each([
  [`https://github.com/user-attachments/assets/${ID}`, 'token'],
  ['https://github.com/user-attachments/files/12/crash.log', 'token'],
  [`https://github.com/acme/shop/assets/34/${ID}`, 'token'],
  ['https://user-images.githubusercontent.com/34/a.png', 'attachment'],
  ['https://github-production-user-asset-6210df.s3.amazonaws.com/34/a.png', 'redirect'],
  ['https://github.com/user-attachments/files/12/../../../acme/secret/archive/main.zip', 'redirect'],
  [`http://github.com/user-attachments/assets/${ID}`, 'never'],
  [`https://github.com:8443/user-attachments/assets/${ID}`, 'never'],
  [`https://github.com.example.com/user-attachments/assets/${ID}`, 'never'],
  [`https://name@github.com/user-attachments/assets/${ID}`, 'never'],
  ['https://github-production-user-asset-000000.s3.amazonaws.com/a.png', 'never'],
])('on github.com, %s: %s', (address, expected) => {
  const [hosts, url] = [new AttachmentHosts('https://api.github.com'), new URL(address)];
  const answers = {
    token: hosts.takesToken(url),
    attachment: hosts.isAttachment(url),
    redirect: hosts.mayAsk(url),
    never: true,
  };
  expect(Object.keys(answers).find((name) => answers[name])).toBe(expected);
});

test("an Enterprise Server's token never goes to github.com", () => {
  const hosts = new AttachmentHosts('https://git.example.com/api/v3');
  expect(hosts.takesToken(new URL(`https://git.example.com/user-attachments/assets/${ID}`))).toBe(true);
  expect(hosts.mayAsk(new URL(`https://github.com/user-attachments/assets/${ID}`))).toBe(false);
  expect(new AttachmentHosts('https://api.github.com').uploads).toBe('https://uploads.github.com');
});
