import { createElement, Fragment, type ReactNode } from 'react';
import { capitalised } from './format.ts';
import { Icon, type IconName } from './icon.tsx';
import { Anchor, Picture, withReferences } from './markdown-links.tsx';
import type { Part, Tag } from './markdown-tree.ts';

const TASK = /^\[([ xX])\]\s/;
const CALLOUTS: Record<string, IconName> = {
  note: 'issue',
  tip: 'check',
  important: 'speech',
  warning: 'warning',
  caution: 'off',
};
const CALLOUT = new RegExp(`^\\[!(${Object.keys(CALLOUTS).join('|')})\\]$`, 'i');
const INLINE = /^(a|b|del|em|i|ins|kbd|mark|q|s|strike|strong|sub|sup)$/;

const together = (nodes: ReactNode[]): ReactNode => createElement(Fragment, null, ...nodes);
const isTag = (part: Part | undefined, name: string): part is Tag => typeof part === 'object' && part.name === name;
const filled = (parts: Part[]): Part[] => parts.filter((part) => typeof part !== 'string' || part.trim());
const wholeNumber = (text = ''): number | undefined => (/^\d{1,9}(px)?$/.test(text) ? parseInt(text, 10) : undefined);

function textOf(part: Part): string {
  if (typeof part === 'string') return part;
  return part.name === 'br' ? '\n' : part.parts.map(textOf).join('');
}

export function draw(parts: Part[]): ReactNode {
  return together(parts.map((part) => (typeof part === 'string' ? together(withReferences(part)) : drawTag(part))));
}

function drawTag(tag: Tag): ReactNode {
  const { name, attributes, parts } = tag;
  const aligned = {
    'data-align': /^(?:text-align:)?(center|right)$/.exec(attributes.align ?? attributes.style ?? '')?.[1],
  };
  switch (name) {
    case 'br':
    case 'hr':
      return createElement(name);
    case 'code':
    case 'pre':
      return createElement(name, null, textOf(tag));
    case 'a':
      return <Anchor address={attributes.href}>{draw(parts)}</Anchor>;
    case 'img':
      return <Picture src={attributes.src} alt={attributes.alt} width={wholeNumber(attributes.width)} />;
    case 'video':
      return <Anchor address={attributes.src}>[video]</Anchor>;
    case 'details':
      return <details open={'open' in attributes}>{draw(parts)}</details>;
    case 'blockquote':
      return drawCallout(parts) ?? <blockquote>{draw(parts)}</blockquote>;
    case 'ol':
      return <ol start={wholeNumber(attributes.start)}>{draw(parts)}</ol>;
    case 'li':
      return <li>{drawTask(parts) ?? draw(parts)}</li>;
    case 'table':
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
      return <table tabIndex={0}>{draw(parts)}</table>;
    case 'td':
    case 'th': {
      const spans = { colSpan: wholeNumber(attributes.colspan), rowSpan: wholeNumber(attributes.rowspan) };
      return createElement(name, { ...aligned, ...spans }, draw(parts));
    }
  }
  const level = Number(/^h(\d)$/.exec(name)?.[1]);
  // The page's own headings come first.
  if (level) return createElement(`h${Math.min(level + 3, 6)}`, { ...aligned, 'data-level': level }, draw(parts));
  return createElement(name, aligned, draw(parts));
}

/** Undefined for a list item that is no task. */
function drawTask(parts: Part[]): ReactNode {
  const [first, ...blocks] = filled(parts);
  if (isTag(first, 'p')) {
    const task = drawTask(first.parts);
    return task && together([createElement('p', null, task), draw(blocks)]);
  }
  const [words, ...rest] = parts;
  const [box, mark] = (typeof words === 'string' && TASK.exec(words)) || [];
  if (!box) return undefined;
  return (
    <>
      <input type="checkbox" checked={mark !== ' '} disabled aria-label={mark === ' ' ? 'To do' : 'Done'} />
      {draw([textOf(words ?? '').slice(box.length), ...rest])}
    </>
  );
}

/** Undefined for a quote that does not open with a line such as `[!NOTE]`. */
function drawCallout(parts: Part[]): ReactNode {
  const [first, ...blocks] = filled(parts);
  if (!isTag(first, 'p')) return undefined;
  const [marker, ending, ...words] = first.parts;
  const kind = typeof marker === 'string' && CALLOUT.exec(marker)?.[1]?.toLowerCase();
  if (!kind || (ending && !isTag(ending, 'br'))) return undefined;
  return (
    <blockquote data-callout={kind}>
      <p>
        <Icon name={CALLOUTS[kind] as IconName} /> {capitalised(kind)}
      </p>
      {draw(ending ? [{ ...first, parts: words }, ...blocks] : blocks)}
    </blockquote>
  );
}

/** Only words and code, as running text. */
export function drawWords(parts: Part[]): ReactNode {
  return together(
    parts.map((part) => {
      if (typeof part === 'string') return CALLOUT.test(part) ? '' : part;
      if (part.name === 'code') return drawTag(part);
      return INLINE.test(part.name) ? drawWords(part.parts) : drawWords([...part.parts, ' ']);
    }),
  );
}
