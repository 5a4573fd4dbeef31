import { withoutCommand } from './command.ts';

// The hidden markers on what Nightcrew posts, which `inert` keeps out of an agent's text.
//
// The account may be a person's own, so the author alone cannot tell our comments from theirs. A marker alone proves
// nothing either, since anyone can type one: check both.

const MARKER = /\n\n<!-- nightcrew:[0-9a-f]+ -->\s*$/;

/** The text is kept from being a command even without its marker, which a person's edit may displace. */
export function withMarker(body: string, nonce: string): string {
  return `${withoutCommand(body)}\n\n<!-- nightcrew:${nonce} -->`;
}

export function hasMarker(body: string, nonce: string): boolean {
  return body.includes(`<!-- nightcrew:${nonce} -->`);
}

/** Null unless the body ends with a marker. A person's reply that quotes one of ours does not. */
export function withoutMarker(body: string): string | null {
  const text = body.replaceAll('\r\n', '\n');
  return MARKER.test(text) ? text.replace(MARKER, '') : null;
}

/** The marker that ends a body, with the blank line before it, or else nothing. */
export function markerOf(body: string): string {
  return MARKER.exec(body.replaceAll('\r\n', '\n'))?.[0].trimEnd() ?? '';
}

// What a person writes on the page has a marker of another form: a repeat finds it, and nothing takes it for Nightcrew's.

const PAGE_MARKER = /^<!-- nightcrew-page:([0-9a-f]+) -->\s*$/;

export function withPageMarker(body: string, nonce: string): string {
  return `${body}\n\n<!-- nightcrew-page:${nonce} -->`;
}

export function splitPageMarker(body: string): { text: string; nonce: string | null } {
  const start = body.lastIndexOf('<!-- nightcrew-page:');
  const nonce = (start >= 0 && PAGE_MARKER.exec(body.slice(start))?.[1]) || null;
  return { text: nonce ? body.slice(0, start).trimEnd() : body, nonce };
}
