import { expect, test } from 'vitest';
import { Translator } from './headers.ts';

test('the app sees a browser on its own machine, and nothing of who that is', () => {
  const headers = new Translator(3000).toApp({
    host: 'nas:7421',
    origin: 'https://nas:7421',
    referer: 'https://nas:7421/cart?step=2',
    cookie: 'nightcrew-preview-7421=pass',
    'tailscale-user-login': 'me@example.com',
    'x-forwarded-host': 'nas:7421',
    accept: 'text/html',
  });
  expect(headers).toEqual({
    host: 'localhost:3000',
    origin: 'http://localhost:3000',
    referer: 'http://localhost:3000/cart?step=2',
    accept: 'text/html',
  });
});

test("the app gets back the cookies that it set, and not another service's of the same name", () => {
  const translator = new Translator(3000);
  const set = ['id=mine; Domain=localhost; Path=/app', 'nightcrew-preview-7422=other'];
  expect(translator.toBrowser({ 'set-cookie': set })['set-cookie']).toEqual(['id=mine; Path=/app']);
  const cookie = 'id=mine; id=the-nas-admin; nightcrew-preview-7422=other';
  expect(translator.toApp({ cookie }).cookie).toBe('id=mine');
});

test('nothing that the app says is kept for the next preview, or binds the whole host', () => {
  const given = { 'cache-control': 'max-age=999', 'strict-transport-security': 'max-age=999', 'alt-svc': 'h3=":1"' };
  expect(new Translator(3000).toBrowser(given)).toEqual({ 'cache-control': 'no-store' });
});

test.each([
  ['http://localhost:3000', '/'],
  ['http://127.0.0.1:3000/a?b', '/a?b'],
  ['http://localhost:3000?b', '/?b'],
  ['http://localhost:30001/a', 'http://localhost:30001/a'],
  ['https://example.com/', 'https://example.com/'],
])('a redirect to %s leads to %s', (location, expected) => {
  expect(new Translator(3000).toBrowser({ location }).location).toBe(expected);
});
