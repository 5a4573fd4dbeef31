import { memo, type ReactNode, useEffect, useState } from 'react';
import { draw, drawWords } from './markdown-elements.tsx';
import type { Part } from './markdown-tree.ts';

/** Null for a text that must be shown as it was written. */
type Parser = (text: string) => Part[] | null;

let loaded: Parser | undefined;

/** The board needs none of it. Its file is out of reach when offline with no service worker, or gone after an upgrade. */
export function loadParser(): Promise<Parser> {
  return import('./markdown-tree.ts').then(
    ({ partsOf }) => (loaded = partsOf),
    () => () => null,
  );
}

/** Undefined until the parser has come. */
function useParts(text: string): Part[] | null | undefined {
  const [parse, setParse] = useState(() => loaded);
  useEffect(() => {
    if (!parse) void loadParser().then((parser) => setParse(() => parser));
  }, [parse]);
  return parse?.(text);
}

/** Text from GitHub or an agent, as GitHub shows it. It becomes React elements, and never HTML. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const parts = useParts(text);
  return (
    <div className="markdown" dir="auto">
      {parts === null ? <pre>{text}</pre> : draw(parts ?? [])}
    </div>
  );
});

/** The same as running text, with nothing to click. */
export const Excerpt = memo(function Excerpt({ text }: { text: string }): ReactNode {
  const parts = useParts(text);
  return (
    <p className="excerpt" dir="auto">
      {parts === null ? text : drawWords(parts ?? [])}
    </p>
  );
});
