import { HIDDEN } from './invisible.ts';
import type { Replacement, Span } from './syntax.ts';

const ATTRIBUTE = /(?<!\s)\s+([a-z_:][\w.:-]*)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s"'=<>`]+))?/gi;

/** Whatever a browser takes for markup. A tag with quotes counts only if well formed, since only then is its end certain. */
const MARKUP = new RegExp(
  [
    '<!--(?:-?>|[^]*?--!?>)',
    '<(?!!--)(?:[!?]|/(?![a-z]))[^>]*>',
    String.raw`<(?<slash>/?)(?<name>[a-z][^\s/>"']*)(?=[\s/>])(?<rest>[^>"']*|(?:${ATTRIBUTE.source})*\s*/?)>`,
    '(?<endless><[a-z/!?][^]*)',
  ].join('|'),
  'gi',
);

const named = (names: string): Set<string> => new Set(names.split(' '));

/** Elements whose content shows. GitHub drops the tags of any other, so even its name is hidden text. */
const SHOWN = named(
  'a b blockquote br code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p picture pre q s ' +
    'samp source span strike strong sub summary sup table tbody td tfoot th thead tr tt ul var',
);
const EMPTY = named('br hr img source');
const CONCEALING = named('audio math noscript object rp svg template video');
/** GitHub shows these tags as text, so one that is only mentioned hides nothing. Other renderers hide their content. */
const ESCAPED = named('iframe noembed noframes script style textarea title xmp');
/** Each level shrinks the text, and from this one on nobody can read it. */
const UNREADABLE_DEPTH = 3;
const LAYOUT = /^(?:open=|(?:width|height|colspan|rowspan|start)=[\d.]+(?:%|px)?|align=(?:left|right|center))$/i;

/** The only addresses that are passed on. Any other is no place that an agent could go, and may be a sentence. */
export function isWebAddress(address: string): boolean {
  return /^https?:\/\/[^\s<>"]+$/i.test(address);
}

interface Tag extends Span {
  name: string;
  closes: boolean;
  attributes: [name: string, value: string][];
}

/** What to replace in a document's pieces of HTML. An element or a comment may reach over the Markdown between them. */
export function hiddenInHtml(pieces: { start: number; html: string }[], documentEnd: number): Replacement[] {
  const found: Replacement[] = [];
  const tags: Tag[] = [];
  for (const piece of pieces) {
    for (const { 0: markup, index, groups: { slash, name, rest = '', endless } = {} } of piece.html.matchAll(MARKUP)) {
      const start = piece.start + index;
      const end = endless ? documentEnd : start + markup.length;
      if (name)
        tags.push({ start, end, name: name.toLowerCase(), closes: slash === '/', attributes: attributesIn(rest) });
      else found.push({ start, end, text: HIDDEN });
    }
  }
  return [...found, ...concealed(tags, documentEnd), ...tags.flatMap(bare)];
}

function attributesIn(text: string): Tag['attributes'] {
  const attributes = [...text.matchAll(ATTRIBUTE)].map(([, name = '', value = '']): [string, string] => [
    name.toLowerCase(),
    value.replace(/^["']|["']$/g, ''),
  ]);
  const malformed = text.replace(ATTRIBUTE, '').replace(/[\s/]/g, '');
  return malformed ? [...attributes, [malformed, '']] : attributes;
}

/** The tag with nothing but its address, and a mark if it held any other words. */
function bare({ start, end, name, closes, attributes }: Tag): Replacement[] {
  const isKnown = SHOWN.has(name) || ESCAPED.has(name);
  const words = attributes.filter((attribute) => !LAYOUT.test(attribute.join('=')));
  const address = words.find(([key, value]) => !closes && key === ADDRESS_KEYS.get(name) && isWebAddress(value));
  if (isKnown && words.every((attribute) => attribute === address)) return [];
  const tag = `<${closes ? '/' : ''}${name}${address ? ` ${address[0]}="${address[1]}"` : ''}>`;
  return [{ start, end, text: isKnown ? tag + HIDDEN : HIDDEN }];
}

const ADDRESS_KEYS = new Map([
  ['a', 'href'],
  ['img', 'src'],
]);

/** The elements whose whole content is out of sight. */
function concealed(tags: Tag[], documentEnd: number): Replacement[] {
  const found: Replacement[] = [];
  const open = new Map<string, (Tag & { conceals: boolean })[]>();
  const depth = (name: string): number => open.get(name)?.length ?? 0;
  for (const tag of tags.filter(({ name }) => !EMPTY.has(name))) {
    const { name, closes, attributes, end } = tag;
    const stack = open.get(name) ?? [];
    open.set(name, stack);
    if (closes) {
      const opening = stack.pop();
      if (opening?.conceals) found.push({ start: opening.start, end, text: HIDDEN });
      continue;
    }
    const isTiny = (name === 'sub' || name === 'sup') && depth('sub') + depth('sup') + 1 >= UNREADABLE_DEPTH;
    stack.push({ ...tag, conceals: isTiny || CONCEALING.has(name) || ESCAPED.has(name) || attributes.some(hides) });
  }
  const unclosed = [...open.values()].flat().filter(({ name, conceals }) => conceals && !ESCAPED.has(name));
  return [...found, ...unclosed.map(({ start }) => ({ start, end: documentEnd, text: HIDDEN }))];
}

function hides([name, value]: Tag['attributes'][number]): boolean {
  const unseen = /display\s*:\s*none|visibility\s*:\s*hidden|(?:opacity|font-size)\s*:\s*0(?![.\d])/i;
  return name === 'hidden' || (name === 'style' && unseen.test(value));
}
