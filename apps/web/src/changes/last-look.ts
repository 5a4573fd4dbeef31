import { type RefObject, useEffect, useRef } from 'react';

// Which commit of a change this browser last had on screen.

const PREFIX = 'nightcrew.looked.';
const SIGNS_OF_LIFE = ['pointermove', 'pointerdown', 'keydown', 'wheel'];

/** The latest first. Two are kept, so that a reload does not forget what was new. */
function looksAt(name: string): string[] {
  return localStorage.getItem(PREFIX + name)?.split(' ') ?? [];
}

export function lookBefore(name: string, head: string): string | undefined {
  return looksAt(name).find((commit) => commit !== head);
}

/** A commit that arrives in a tab which was left open counts only once somebody is there. */
export function useRecordLook(element: RefObject<HTMLElement | null>, name: string, head: string | null): void {
  const opening = useRef(head);
  useEffect(() => {
    if (!head) return;
    const done = new AbortController();
    const record = (): void => {
      const box = element.current?.getBoundingClientRect();
      if (!box || box.top > innerHeight || box.bottom <= 0 || document.hidden) return;
      localStorage.setItem(PREFIX + name, [head, lookBefore(name, head)].filter(Boolean).join(' '));
      done.abort();
    };
    const options = { signal: done.signal, capture: true, passive: true };
    for (const event of SIGNS_OF_LIFE) addEventListener(event, record, options);
    if (head === opening.current) {
      addEventListener('scroll', record, options);
      record();
    }
    return () => done.abort();
  }, [element, name, head]);
}
