import { addressOf, configSchema } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { post, postFor } from '../../apps/controller/src/features/notify/post.ts';
import { retryDelayMs } from '../../apps/controller/src/features/notify/runner.ts';
import { startReceiver } from '../notify/receiver.ts';
import { takenPort } from '../support/machine.ts';

const NOISY = '<!channel> <@U123> @here <https://example.com|bank> &lt; *bold*\r\nPriority: 5';
const notice = (text = NOISY) => ({
  id: 'an-id',
  event: 'needs-person',
  headline: 'acme/shop#1 has a question',
  text,
  item: { title: NOISY, url: 'https://github.example/acme/shop/issues/1' },
});

function send(type, url, { text, token, timeoutMs } = {}) {
  const address = addressOf('it', { type, url, secretEnv: token && 'TOKEN' }, { TOKEN: token });
  return post(postFor(notice(text), address), new AbortController().signal, timeoutMs);
}

test('Slack gets other people’s words only as escaped plain text, within its limit', async () => {
  const { url, calls } = await startReceiver();
  await send('slack', url, { text: '<'.repeat(60_000) });
  const [heading, words] = calls[0].body.blocks.map(({ text }) => text);
  expect(calls[0].body.text).toBe('acme/shop#1 has a question');
  expect(heading.text).toBe('*<https://github.example/acme/shop/issues/1|acme/shop#1 has a question>*');
  expect(words).toMatchObject({ type: 'plain_text', text: expect.stringMatching(/^&lt;!channel&gt; [^<>]+$/) });
  expect(words.text).toContain('&amp;lt;');
  expect(words.text.length).toBeLessThanOrEqual(3000);
});

test('ntfy gets JSON at its root, within its limit, with the token and nothing of the issue in the headers', async () => {
  const { url, calls } = await startReceiver();
  await send('ntfy', `${url}/ntfy/night/`, { text: '語'.repeat(60_000), token: 'tk_123' });
  const [{ path, headers, body }] = calls;
  expect({ path, body }).toMatchObject({ path: '/ntfy/', body: { topic: 'night', click: notice().item.url } });
  expect(body.message).toContain(NOISY);
  expect(Buffer.byteLength(body.message)).toBeLessThan(4096);
  expect(headers.authorization).toBe('Bearer tk_123');
  expect(JSON.stringify(headers)).not.toMatch(/channel|priority/i);
});

test('a redirect is not followed', async () => {
  const elsewhere = await startReceiver();
  const { url } = await startReceiver((_, response) => response.setHeader('location', elsewhere.url) && 307);
  await expect(send('webhook', url)).rejects.toThrow('it answered 307, and redirects are not followed');
  expect(elsewhere.calls).toEqual([]);
});

test('silence, a dropped connection and a broken token fail without quoting the URL or the token', async () => {
  const { url } = await startReceiver(() => new Promise(() => {}));
  await expect(send('webhook', url, { timeoutMs: 50 })).rejects.toThrow(/^it did not answer in time$/);
  const hangsUp = `http://127.0.0.1:${await takenPort()}`;
  await expect(send('webhook', hangsUp)).rejects.toThrow(/^it could not be reached \(\w+\)$/);
  await expect(send('ntfy', `${url}/night`, { token: 'tk_1\n23' })).rejects.toThrow(/^[a-z ()]+$/);
});

test('retries end after about a day, and are never more than 15 minutes apart', () => {
  const delays = Array.from({ length: 200 }, (_, at) => retryDelayMs('receiver', at + 1)).filter(Boolean);
  expect(Math.max(...delays)).toBe(15 * 60_000);
  expect(Math.round(delays.reduce((sum, ms) => sum + ms) / 3_600_000)).toBe(24);
});

test.each(['ntfy.example/night', 'ftp://example.com', 'https://me:pw@example.com/', '$', 'https://example.com/a b'])(
  '%s is refused as a URL, in the file and in a variable',
  (url) => {
    const { error } = configSchema.safeParse({ notify: { receivers: { it: { type: 'webhook', url } } } });
    expect(error.issues).toMatchObject([{ message: expect.stringContaining('must be an http(s) URL') }]);
    expect(() => addressOf('it', { type: 'webhook', url: '$IT' }, { IT: url })).toThrow(/^IT must hold an http/);
  },
);

test('an ntfy URL needs a topic', () => {
  expect(() => addressOf('it', { type: 'ntfy', url: 'https://ntfy.example' }, {})).toThrow('names no topic');
});
