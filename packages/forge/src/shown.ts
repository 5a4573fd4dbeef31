import { decodeString } from 'micromark-util-decode-string';
import { HIDDEN, hasInvisible, withoutInvisible } from './invisible.ts';
import { hiddenInHtml, isWebAddress } from './shown-html.ts';
import { type Replacement, replaced, type Span, syntaxOf, type Token, within } from './syntax.ts';

const LANGUAGE = /^[\w+#.-]{1,20}$/;
/** GitHub draws these blocks instead of showing their text. */
const DRAWN = /^(?:math|mermaid|geojson|topojson|stl)$/i;
/** In a formula: a macro that can hide its argument, or a comment. */
const HIDES_IN_MATH =
  /\\(?:[hv]?phantom|(?:text)?color|style|class|href|def|(?:re)?newcommand|[lr]lap|toggle|tiny|kern|hspace|raise|lower)\b|\$[^$%]*%[^$]*[^\s$`]\$(?!\w)|\$\$[^$%]*%/;
const ENTITY = /&(#\d+|#x[\da-f]+|\w+(?=;));?/gi;

/**
 * Markdown with a mark in place of all that GitHub's page does not show of it. The rest stays as it was written, and
 * links keep their web addresses. Where it cannot tell whether something shows, it takes that out too.
 */
export function shownOnly(markdown: string): string {
  const source = markdown.replace(/^\uFEFF/, '');
  const root = syntaxOf(source);
  return root ? withoutInvisible(replaced(source, new Reading(source, root).replacements)) : HIDDEN;
}

class Reading {
  readonly replacements: Replacement[] = [];
  readonly #html: { start: number; html: string }[] = [];
  /** By label: the first definition of a link, which is the one that counts. */
  readonly #definitions = new Map<string, Token>();
  readonly #used = new Set<Token>();
  /** By label: the number that a footnote shows as, and whether its text has been found. */
  readonly #footnotes = new Map<string, { mark: string; defined: boolean }>();

  constructor(
    private readonly source: string,
    root: Token,
  ) {
    const definitions = within(root, 'definition');
    for (const definition of definitions.toReversed())
      this.#definitions.set(this.#label(definition, 'definitionLabelString'), definition);
    this.#read(root);
    for (const footnote of within(root, 'gfmFootnoteDefinition')) this.#readFootnote(footnote);
    for (const definition of definitions) {
      const isPlain = this.#used.has(definition) && within(definition, 'definitionTitle').length === 0;
      this.#put(definition, isPlain ? '' : HIDDEN);
    }
    this.replacements.push(...hiddenInHtml(this.#html, source.length));
  }

  #read(token: Token): void {
    switch (token.type) {
      case 'htmlFlow':
      case 'htmlText':
        this.#html.push({ start: token.start, html: this.#htmlOf(token) });
        this.#readEntities(token);
        return;
      case 'characterReference':
        this.#readEntities(token);
        return;
      case 'link':
      case 'image':
        this.#readLink(token);
        return;
      case 'codeFenced':
        this.#readFence(token);
        return;
      case 'gfmFootnoteCall': {
        const label = this.#label(token, 'gfmFootnoteCallString');
        const footnote = this.#footnotes.get(label) ?? { mark: `[^${this.#footnotes.size + 1}]`, defined: false };
        this.#footnotes.set(label, footnote);
        this.#put(token, footnote.mark);
        return;
      }
      case 'gfmFootnoteDefinition':
        return;
      case 'table':
        this.#readTable(token);
        return;
      case 'paragraph':
      case 'atxHeadingText':
      case 'setextHeadingText':
      case 'tableContent':
        this.#readProse(token);
    }
    for (const child of token.children) this.#read(child);
  }

  /** What GitHub reads in prose and this parser does not: formulas, and bare addresses. */
  #readProse(prose: Token): void {
    const text = this.#text(prose);
    const [first, last] = [text.indexOf('$'), text.lastIndexOf('$') + 1];
    if (HIDES_IN_MATH.test(text.slice(first, last))) this.#put({ start: prose.start + first, end: prose.start + last });
    // An address swallows a backtick that touches it, and what looked like code is then markup.
    let from = prose.start;
    for (const { start, end } of within(prose, 'codeText')) {
      const word =
        this.source
          .slice(from, start)
          .split(/[\s<>]/)
          .at(-1) ?? '';
      if (/:\/\/|www\./i.test(word) && /[<[]/.test(this.#text({ start, end: prose.end }))) {
        this.#put({ start, end: prose.end });
        return;
      }
      from = end;
    }
  }

  #readLink(link: Token): void {
    const [label, target] = link.children;
    if (!label) return;
    const words = this.#part(label, 'labelText');
    let address = target ? this.#part(target, 'resourceDestinationString') : '';
    if (target?.type !== 'resource') {
      const name = (target && this.#label(target, 'referenceString')) || this.#label(label, 'labelText');
      const definition = this.#definitions.get(name);
      // Given once: repeated, a long address could fill the memory.
      if (definition && !this.#used.has(definition)) address = this.#part(definition, 'definitionDestinationString');
      if (definition) this.#used.add(definition);
    }
    const kept = isWebAddress(address) ? address : '';
    const isCut = kept !== address || (target && within(target, 'resourceTitle').length > 0);
    const ending = `${kept && `(${kept})`}${isCut ? HIDDEN : ''}`;
    if (link.type === 'image') this.#put(link, `!${words ? HIDDEN : '[]'}${ending}`);
    else if (
      !withoutInvisible(decodeString(words)).replace(/<[^<>]*>|\[hidden[^\]]*\]|\s/g, '') &&
      !/<img/i.test(words)
    )
      this.#put(link);
    else {
      this.#read(label);
      this.#put({ start: label.end - 1, end: link.end }, `]${ending}`);
    }
  }

  #readFence(block: Token): void {
    const [language] = within(block, 'codeFencedFenceInfo');
    if (!language) return;
    if (DRAWN.test(decodeString(this.#text(language)))) this.#put(block);
    if (!LANGUAGE.test(this.#text(language))) this.#put(language);
    for (const rest of within(block, 'codeFencedFenceMeta')) this.#put(rest);
  }

  /** A row shows no more cells than the heading has. */
  #readTable(table: Token): void {
    const rows = within(table, 'tableRow').map((row) => within(row, 'tableHeader', 'tableData'));
    const width = rows[0]?.length ?? 0;
    for (const cells of rows) {
      for (const cell of cells.slice(0, width)) this.#read(cell);
      for (const content of cells.slice(width).flatMap((cell) => within(cell, 'tableContent'))) this.#put(content);
    }
  }

  /** A footnote shows only if something that shows refers to it, and under a number instead of its label. */
  #readFootnote(definition: Token): void {
    const footnote = this.#footnotes.get(this.#label(definition, 'gfmFootnoteDefinitionLabelString'));
    const [label] = within(definition, 'gfmFootnoteDefinitionLabel');
    if (!footnote || footnote.defined || !label) {
      this.#put(definition);
      return;
    }
    footnote.defined = true;
    this.#put(label, footnote.mark);
    for (const child of definition.children) this.#read(child);
    for (const nested of within(definition, 'gfmFootnoteDefinition')) this.#readFootnote(nested);
  }

  #readEntities(token: Token): void {
    for (const { 0: entity, 1: name, index } of this.#text(token).matchAll(ENTITY)) {
      const start = token.start + index;
      if (hasInvisible(decodeString(`&${name?.replace(/^(#x?)0+/i, '$1')};`)))
        this.#put({ start, end: start + entity.length });
    }
  }

  /** Its source, with spaces for the marks of the quote or list that it is in, since a `>` would seem to end a tag. */
  #htmlOf(token: Token): string {
    return within(token, 'htmlFlowData', 'htmlTextData').reduce(
      (html, data) => html.padEnd(data.start - token.start) + this.#text(data),
      '',
    );
  }

  #put({ start, end }: Span, text: string = HIDDEN): void {
    this.replacements.push({ start, end, text });
  }

  #text({ start, end }: Span): string {
    return this.source.slice(start, end);
  }

  #part(token: Token, type: string): string {
    const [part] = within(token, type);
    return part ? this.#text(part) : '';
  }

  #label(token: Token, type: string): string {
    return this.#part(token, type).replace(/\s+/g, ' ').trim().toUpperCase();
  }
}
