import { KEY_BEGIN, SECRET_SHAPES } from './secrets.ts';

const MASK = '[redacted]';

/** Shorter values, such as `true` or a port, would mask ordinary words. */
const SHORTEST_SECRET = 8;

const CUT_KEY = new RegExp(`${KEY_BEGIN.source}(?:(?:\\s|\\\\[nr]){1,20}[\\w+/=]{16,100}){1,150}`);
/** The user's name must be text, or a long recording's random bytes would often match. */
const URL_PASSWORD = /(?<=:\/\/[^\s/:@\uFFFD]{1,100}:)[^\s/@]{1,200}(?=@)/;

const KNOWN_SHAPES = new RegExp(
  [...Object.values(SECRET_SHAPES), CUT_KEY, URL_PASSWORD].map(({ source }) => source).join('|'),
  'g',
);

export type Redactor = (text: string) => string;

/**
 * Masks the given secrets, also JSON-escaped, URL-encoded or in base64, and anything shaped like a well-known token.
 * Each line of a many-line secret is masked by itself, so text may be redacted a line at a time.
 */
export function createRedactor(secrets: Iterable<string> = []): Redactor {
  const values = [...secrets].flatMap((secret) => [secret, ...secret.split(/\r?\n/)]);
  const forms = new Set(values.filter((value) => value.trim().length >= SHORTEST_SECRET).flatMap(encodings));
  const longestFirst = [...forms].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((out, form) => out.replaceAll(form, MASK), text).replace(KNOWN_SHAPES, MASK);
}

function encodings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  // The last, partial group of base64 depends on what follows the secret.
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString('base64');
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(bytes.toString()), base64];
}

/** Applies `change` to every string in a JSON value. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_key, part: unknown) => (typeof part === 'string' ? change(part) : part));
}
