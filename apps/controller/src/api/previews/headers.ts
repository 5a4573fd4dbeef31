import type { IncomingHttpHeaders } from 'node:http';

// What passes between a browser and a preview's app. Nothing here does I/O.

/** Starts the name of the cookie that lets a browser in. Cookies ignore ports, so each site adds its own. */
export const PASS_COOKIE = 'nightcrew-preview-';

const MOST_COOKIES = 500;
/** What a proxy in front says about the person, and about an address that the app is not told of. */
const FROM_PROXIES = /^(?:tailscale-|x-forwarded-|forwarded$|x-real-ip$)/;
/** These would act on the whole host, the page included. */
const FOR_THE_HOST = ['strict-transport-security', 'alt-svc', 'clear-site-data'];

export function cookiesIn({ cookie = '' }: IncomingHttpHeaders): string[] {
  return cookie.split(';').map((pair) => pair.trim());
}

/** Shows an app a browser on its own machine, as development servers insist on, and keeps the rest of the host from it. */
export class Translator {
  readonly #port: number;
  /** A browser sends the cookies of every service on the controller's host, so the app gets back only these: its own. */
  readonly #cookies = new Set<string>();

  constructor(port: number) {
    this.#port = port;
  }

  toApp(given: IncomingHttpHeaders): IncomingHttpHeaders {
    const { cookie: _a, trailer: _b, ...rest } = given;
    const headers = Object.fromEntries(Object.entries(rest).filter(([name]) => !FROM_PROXIES.test(name)));
    headers.host = `localhost:${this.#port}`;
    for (const name of ['origin', 'referer']) {
      const url = URL.parse(String(given[name]));
      if (url && url.host === given.host)
        headers[name] = String(given[name]).replace(url.origin, `http://${headers.host}`);
    }
    const own = cookiesIn(given).filter((pair) => this.#cookies.has(pair));
    return own.length > 0 ? { ...headers, cookie: own.join('; ') } : headers;
  }

  toBrowser(given: IncomingHttpHeaders): IncomingHttpHeaders {
    const { 'set-cookie': set = [], ...rest } = given;
    const headers = Object.fromEntries(Object.entries(rest).filter(([name]) => !FOR_THE_HOST.includes(name)));
    // The next preview on this port is another commit, with the same paths.
    headers['cache-control'] = 'no-store';
    const local = new RegExp(`^https?://(?:localhost|127\\.0\\.0\\.1):${this.#port}(?:/+|$|(?=[?#]))`);
    if (given.location) headers.location = given.location.replace(local, '/');
    const cookies = set.filter((line) => !line.trimStart().startsWith(PASS_COOKIE));
    for (const line of cookies)
      this.#remember(
        line
          .split(';')[0]
          ?.replace(/\s*=\s*/, '=')
          .trim() ?? '',
      );
    if (cookies.length > 0) headers['set-cookie'] = cookies.map((line) => line.replace(/;\s*domain=[^;]*/gi, ''));
    return headers;
  }

  #remember(pair: string): void {
    this.#cookies.delete(pair);
    this.#cookies.add(pair);
    const [oldest = ''] = this.#cookies;
    if (this.#cookies.size > MOST_COOKIES) this.#cookies.delete(oldest);
  }
}
