import { JOINER, withoutClosingKeywords } from '@nightcrew/protocol';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { visit } from 'unist-util-visit';

/** GitHub refuses a body over 65,536 characters. This leaves room for what we add. */
export const MAX_BODY_CHARS = 60_000;

/** Nesting that nobody means, and on which a Markdown parser runs out of stack or time. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){40}|(?:[*_[][^\n*_[]{0,3}){500}/m;

const MENTION = /(?<![a-z0-9/])(@|&#0*64;|&#x0*40;|&commat;)(?=[a-z0-9&])/gi;

/**
 * Makes an agent's Markdown safe to post: it reads the same, but pings nobody, closes no issue, carries none of our
 * hidden markers, and cannot swallow what follows it. Mentions inside code are already harmless and stay copyable.
 */
export function inert(markdown: string): string {
  const text = withoutClosingKeywords(markdown).replace(/(<!--\s*n)(ightcrew)/gi, `$1${JOINER}$2`);
  if (TOO_DEEP.test(text)) return codeBlock(text);
  let result = '';
  let position = 0;
  const takeProseUpTo = (end: number): void => {
    result += text.slice(position, end).replace(MENTION, `$1${JOINER}`).replaceAll('<!--', '&lt;!--');
  };
  visit(fromMarkdown(text), ['code', 'inlineCode'], (node) => {
    const start = node.position?.start.offset ?? position;
    takeProseUpTo(start);
    position = node.position?.end.offset ?? start;
    result += text.slice(start, position);
  });
  takeProseUpTo(text.length);
  return closeOpenFence(result);
}

function closeOpenFence(text: string): string {
  const probe = `${text}\n\nend`;
  const last = fromMarkdown(probe).children.at(-1);
  const fence = last?.type === 'code' && /^\s*(`{3,}|~{3,})/.exec(probe.slice(last.position?.start.offset));
  return fence ? `${text}\n${fence[1]}` : text;
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(shortest, longest + 1));
}

/** A code block that nothing in `text` can end early. */
export function codeBlock(text: string, language = ''): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function inlineCode(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = text.includes('`') ? ' ' : '';
  return `${fence}${padding}${text.replace(/\s+/g, ' ')}${padding}${fence}`;
}
