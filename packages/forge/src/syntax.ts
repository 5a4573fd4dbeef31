import { parse, postprocess, preprocess } from 'micromark';
import { gfmFootnote } from 'micromark-extension-gfm-footnote';
import { gfmTable } from 'micromark-extension-gfm-table';

export interface Span {
  start: number;
  end: number;
}

/** A stretch of Markdown source. `type` is micromark's name for it. */
export interface Token extends Span {
  type: string;
  children: Token[];
}

export interface Replacement extends Span {
  text: string;
}

/** Nesting that nobody means, and on which a Markdown parser runs out of stack or time. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t]|\[\^[^\]\s]+\]:)){40}|(?:[*_[][^\n*_[]{0,3}){500}/m;

/** The parser reads from each of these to its end, or else to the end of the paragraph. */
export const HTML_ENDINGS: Record<string, string> = { '<!--': '-->', '<?': '?>', '<![cdata[': ']]>', '<!': '>' };
const MOST_UNCLOSED = 100;

function isTooSlow(markdown: string): boolean {
  const text = markdown.toLowerCase();
  const unclosed = Object.entries(HTML_ENDINGS).flatMap(([opening, ending]) =>
    text.split(opening).filter((rest) => !rest.includes(ending)),
  );
  return unclosed.length > MOST_UNCLOSED || TOO_DEEP.test(markdown);
}

/** Reads Markdown as GitHub does, with tables and footnotes, which change what is code and what shows. Null past the limits. */
export function syntaxOf(markdown: string): Token | null {
  if (isTooSlow(markdown)) return null;
  const chunks = preprocess()(markdown, undefined, true);
  const parser = parse({ extensions: [gfmTable(), gfmFootnote()] });
  // The parser does not count a byte-order mark.
  const shift = markdown.startsWith('\uFEFF') ? 1 : 0;
  const root: Token = { type: 'document', start: 0, end: markdown.length, children: [] };
  const open = [root];
  for (const [step, { type, start, end }] of postprocess(parser.document().write(chunks))) {
    if (step === 'exit') open.pop();
    else {
      const token = { type, start: start.offset + shift, end: end.offset + shift, children: [] };
      open.at(-1)?.children.push(token);
      open.push(token);
    }
  }
  return root;
}

/** The outermost tokens of these types below `token`, in order. */
export function within({ children }: Token, ...types: string[]): Token[] {
  return children.flatMap((child) => (types.includes(child.type) ? [child] : within(child, ...types)));
}

/** Makes the replacements. Where they overlap, the first takes the place of both. */
export function replaced(source: string, replacements: Replacement[]): string {
  let result = '';
  let position = 0;
  for (const { start, end, text } of replacements.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= position) result += source.slice(position, start) + text;
    position = Math.max(position, end);
  }
  return result + source.slice(position);
}
