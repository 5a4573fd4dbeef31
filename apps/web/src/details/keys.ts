import { type KeyboardEvent, type MouseEvent, useCallback } from 'react';

interface KeyProps {
  tabIndex: number;
  ref(root: HTMLElement | null): void;
  onKeyDown(event: KeyboardEvent<HTMLElement>): void;
  onClick(event: MouseEvent<HTMLElement>): void;
}

/** Props for the details' root. It takes the focus, and a key then presses the control that names it as its shortcut. */
export function useDetailsKeys(onEscape?: () => void): KeyProps {
  // After the page around it has taken the focus for itself.
  const ref = useCallback((root: HTMLElement | null) => queueMicrotask(() => root?.focus({ preventScroll: true })), []);
  return {
    tabIndex: -1,
    ref,
    onClick({ currentTarget: root }): void {
      // A button that goes once it is pressed would leave the keyboard outside.
      requestAnimationFrame(() => document.activeElement === document.body && root.focus({ preventScroll: true }));
    },
    onKeyDown(event): void {
      const { key, currentTarget: root, target, ctrlKey, metaKey, altKey, nativeEvent } = event;
      const within = (selector: string): boolean => (target as Element).closest(selector) !== null;
      if (event.defaultPrevented || ctrlKey || metaKey || altKey || nativeEvent.isComposing || within('dialog')) return;
      const isTyping = within('input, textarea, select');
      if (key === 'Escape') {
        event.preventDefault();
        if (isTyping) root.focus({ preventScroll: true });
        else onEscape?.();
      }
      const control = !isTyping && /^[a-z]$/.test(key) && root.querySelector<HTMLElement>(`[aria-keyshortcuts=${key}]`);
      if (!control) return;
      event.preventDefault();
      // A key that is held down would go on to act on the next item.
      if (event.repeat) return;
      control.focus();
      control.click();
    },
  };
}
