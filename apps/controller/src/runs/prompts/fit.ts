import { byteLength, clip } from '@nightcrew/protocol';

/** Part of a prompt. Its text may be shortened; its frame, which `render` adds, is kept whole. */
export interface Section {
  text: string;
  render(text: string): string;
}

/** Less than this is not worth reading. */
const SHORTEST_CHARS = 400;

/**
 * Renders the sections that fit in `bytes`, given most important first. One that is too long is cut, says so, and takes
 * at most `share` of what is left, so a huge one cannot crowd out all that follow.
 */
export function fit(
  sections: Section[],
  bytes: number,
  share: number,
): { rendered: Map<Section, string>; left: number } {
  const rendered = new Map<Section, string>();
  let left = bytes;
  for (const section of sections) {
    const text = shrink(section, Math.floor(left * share));
    if (text === null) break;
    rendered.set(section, text);
    left -= byteLength(text) + 2;
  }
  return { rendered, left };
}

function shrink({ text, render }: Section, bytes: number): string | null {
  for (let length = text.length; ; ) {
    const rendered = render(clip(text, length));
    const size = byteLength(rendered);
    if (size <= bytes) return rendered;
    length = Math.floor(length * Math.min(0.95, bytes / size));
    if (length < SHORTEST_CHARS) return null;
  }
}
