import type { MouseEvent, ReactNode } from 'react';

type Part = 'summary' | 'changes' | 'talk' | 'runs';

/** Leaves the address alone, since a change of its fragment is taken for a sign-in link. */
export function PartLink({ to, children }: { to: Part; children: ReactNode }): ReactNode {
  function go(event: MouseEvent<HTMLElement>): void {
    event.preventDefault();
    showPart(event.currentTarget, to);
  }
  return (
    <a href={`#${to}`} onClick={go}>
      {children}
    </a>
  );
}

/** `from` is any element of the same details. */
export function showPart(from: Element | null, part: Part, block: ScrollLogicalPosition = 'start'): void {
  const target = from?.closest('.details')?.querySelector<HTMLElement>(`.details-${part}`);
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block });
}

export function PartList({ comments, runs }: { comments: number; runs: number | undefined }): ReactNode {
  return (
    <nav className="part-list" aria-label="Parts of this page">
      <div className="column">
        <PartLink to="summary">Summary</PartLink>
        <PartLink to="changes">Changes</PartLink>
        <PartLink to="talk">Discussion {comments > 0 && <span className="quiet">{comments}</span>}</PartLink>
        {runs !== undefined && <PartLink to="runs">Runs {runs > 0 && <span className="quiet">{runs}</span>}</PartLink>}
      </div>
    </nav>
  );
}
