import type { Catalogue, Entry } from '@nightcrew/protocol';
import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { Icon } from '../ui/icon.tsx';
import type { Doubt } from './filter.ts';
import { type Suggestion, suggest } from './suggest.ts';

interface SearchBoxProps {
  /** Must follow `onChange` at once, as for any input. */
  query: string;
  onChange(query: string): void;
  /** All of them, not only those that match. */
  entries: readonly Entry[];
  catalogue: Catalogue;
  doubts: Doubt[];
  /** Where the suggestions are for. Null while their list is closed. */
  caret: number | null;
  setCaret(caret: number | null): void;
}

/** A combobox in which nothing is chosen until an arrow key says so, since any text is a query. */
export function SearchBox({ query, onChange, entries, catalogue, doubts, caret, setCaret }: SearchBoxProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const id = useId();
  const [active, setActive] = useState(-1);
  const suggestions = caret === null ? [] : suggest(query, caret, { entries, catalogue, now: new Date() });
  const open = suggestions.length > 0;
  // A term that is still being typed is not a mistake yet.
  const mistakes = doubts.filter(({ end }) => !open || end !== caret);

  function offerAt(position: number | null): void {
    setCaret(position);
    setActive(-1);
  }

  function take(suggestion: Pick<Suggestion, 'query' | 'caret'>): void {
    flushSync(() => onChange(suggestion.query));
    input.current?.focus();
    input.current?.setSelectionRange(suggestion.caret, suggestion.caret);
    offerAt(suggestion.query[suggestion.caret - 1] === ':' ? suggestion.caret : null);
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>): void {
    const { key, currentTarget } = event;
    const chosen = suggestions[active];
    if (event.nativeEvent.isComposing) return;
    if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(key)) offerAt(null);
    if (key === 'ArrowDown' && !open) offerAt(currentTarget.selectionStart);
    else if (key === 'ArrowDown') setActive((active + 1) % suggestions.length);
    else if (key === 'ArrowUp' && open) setActive((active < 1 ? suggestions.length : active) - 1);
    else if ((key === 'Enter' || key === 'Tab') && chosen) take(chosen);
    else if ((key === 'Enter' || key === 'Escape') && open) offerAt(null);
    else if (key === 'Enter' || key === 'Escape') currentTarget.blur();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <search className="search">
      <div className="field search-field">
        <Icon name="search" />
        <input
          ref={input}
          role="combobox"
          aria-label="Search"
          aria-keyshortcuts="/"
          aria-autocomplete="list"
          aria-expanded={open}
          aria-controls={open ? id : undefined}
          aria-activedescendant={suggestions[active] && `${id}-${active}`}
          placeholder="Search or filter…"
          autoCapitalize="off"
          autoComplete="off"
          autoCorrect="off"
          spellCheck={false}
          enterKeyHint="search"
          maxLength={1000}
          value={query}
          onChange={({ target }) => {
            onChange(target.value);
            offerAt(target.value.trim() ? target.selectionStart : null);
          }}
          onClick={({ currentTarget }) => offerAt(currentTarget.selectionStart)}
          onBlur={() => offerAt(null)}
          onKeyDown={onKeyDown}
        />
        {query && (
          <button
            type="button"
            className="subtle"
            aria-label="Clear the search"
            onClick={() => take({ query: '', caret: 0 })}
          >
            <Icon name="close" />
          </button>
        )}
        {open && (
          <div
            id={id}
            role="listbox"
            aria-label="Suggestions"
            className="popover suggestions"
            tabIndex={-1}
            onMouseDown={(event) => event.preventDefault()}
          >
            {suggestions.map((suggestion, index) => (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the keys go to the input, which keeps the focus
              <div
                key={suggestion.text}
                id={`${id}-${index}`}
                ref={index === active ? reveal : undefined}
                role="option"
                aria-selected={index === active}
                tabIndex={-1}
                onClick={() => take(suggestion)}
              >
                <bdi>{suggestion.text}</bdi>
                <bdi className="quiet">{suggestion.note}</bdi>
              </div>
            ))}
          </div>
        )}
      </div>
      <div className="ignored" role="status">
        {[...new Map(mistakes.map((doubt) => [doubt.text, doubt])).values()].map(({ text, reason, ignored }) => (
          <p key={text} className="caution">
            <Icon name="warning" /> {ignored ? 'Ignored' : 'Nothing has'} <code>{text}</code>{' '}
            <span className="quiet">{reason}</span>
          </p>
        ))}
      </div>
    </search>
  );
}

function reveal(option: HTMLElement | null): void {
  option?.scrollIntoView({ block: 'nearest' });
}
