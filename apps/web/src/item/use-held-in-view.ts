import { type RefObject, useEffect } from 'react';

/**
 * Keeps an element where it is on the screen while it is being watched, however its siblings grow. A run's end puts its
 * result above the transcript, and a browser's own anchoring holds only what is topmost, if it has any.
 */
export function useHeldInView(ref: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const element = ref.current;
    if (!element?.parentElement) return;
    /** Its distance from the top of the screen. Null while the reader is elsewhere. */
    let heldAt: number | null = null;
    const hold = (): void => {
      const { top, bottom } = element.getBoundingClientRect();
      heldAt = top < innerHeight * 0.6 && bottom > innerHeight * 0.3 ? top : null;
    };
    const restore = (): void => {
      if (heldAt === null) return;
      const scroller = element.closest('.details-panel .details') ?? window;
      scroller.scrollBy(0, element.getBoundingClientRect().top - heldAt);
    };
    // Its own text scrolls as output comes in, which says nothing of where the reader is.
    const onScroll = ({ target }: Event): void => void (element.contains(target as Node) || hold());
    // What a person unfolds stays under their finger.
    const onClick = ({ target }: Event): void => {
      if ((target as Element).closest('.details-body')) heldAt = null;
      if (element.contains(target as Node)) hold();
    };
    const observer = new ResizeObserver(restore);
    observer.observe(element.parentElement);
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    document.addEventListener('scroll', onScroll, options);
    document.addEventListener('click', onClick, options);
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [ref]);
}
