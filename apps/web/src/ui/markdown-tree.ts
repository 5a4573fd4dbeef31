import { defaultTreeAdapter, type DefaultTreeAdapterTypes as Html, parseFragment } from 'parse5';
import { unsafeHtmlOf } from './markdown-html.ts';

// GitHub's own steps: make HTML, read it as a browser would, and keep the elements on a list.

export type Part = string | Tag;

export interface Tag {
  name: string;
  /** As written. Whoever draws a tag picks from them, and passes none on unchecked. */
  attributes: Record<string, string | undefined>;
  parts: Part[];
}

const named = (names: string): Set<string> => new Set(names.split(' '));

/** Of any other element, only the content shows. */
const KEPT = named(
  'a b blockquote br code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q rt ruby s ' +
    'samp strike strong sub summary sup table tbody td tfoot th thead tr tt ul var video',
);
const CONCEALING = named('audio math noscript object rp svg template');
/** Space between their children means nothing, and React refuses it in a table. */
const WITHOUT_TEXT = named('dl ol table tbody tfoot thead tr ul');
const DEEPEST = 80;
const MOST_ELEMENTS = 20_000;

class TooLarge extends Error {}

/** Unclosed tags are opened again in each paragraph, so a short text can ask for millions of elements. */
function parseWithinLimits(html: string): Html.DocumentFragment | null {
  let depth = 0;
  let elements = 0;
  const treeAdapter: typeof defaultTreeAdapter = {
    ...defaultTreeAdapter,
    createElement(...element) {
      if (++elements > MOST_ELEMENTS || depth > DEEPEST) throw new TooLarge();
      return defaultTreeAdapter.createElement(...element);
    },
    onItemPush: () => void depth++,
    onItemPop: () => void depth--,
  };
  try {
    return parseFragment(html, { treeAdapter });
  } catch (error) {
    if (error instanceof TooLarge) return null;
    throw error;
  }
}

function shown(node: Html.ChildNode): Part[] {
  if ('value' in node) return [node.value];
  if (!('tagName' in node)) return [];
  const name = node.tagName;
  const attributes = Object.fromEntries(node.attrs.map(({ name, value }) => [name, value]));
  if (CONCEALING.has(name) || 'hidden' in attributes) return [];
  const parts = node.childNodes.flatMap(shown);
  if (!KEPT.has(name)) return parts;
  return [{ name, attributes, parts: WITHOUT_TEXT.has(name) ? parts.filter((part) => !isBlank(part)) : parts }];
}

const isBlank = (part: Part): boolean => typeof part === 'string' && !part.trim();

/** What GitHub shows of a text. Null for one that could not be drawn both whole and quickly. */
export function partsOf(text: string): Part[] | null {
  const html = unsafeHtmlOf(text);
  const fragment = html === null ? null : parseWithinLimits(html);
  return fragment?.childNodes.flatMap(shown) ?? null;
}
