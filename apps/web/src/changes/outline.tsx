import type { Change } from '@nightcrew/protocol';
import { type MouseEvent, type ReactNode, useState } from 'react';
import { clock, count } from '../ui/format.ts';
import { FileName, FileTally } from './file-card.tsx';
import { visible } from './visible.tsx';

/** The lists of a change's commits and files. Each row leads to its part of the diff. */
export function Outline({ change, onCommit }: { change: Change; onCommit(id: string): void }): ReactNode {
  const { commits, files, scope, to } = change;
  return (
    <>
      <Listing summary={count(commits.length, 'commit')}>
        {() =>
          commits.map(({ id, subject, author, at }) => (
            <li key={id}>
              <button type="button" aria-current={scope === 'commit' && id === to} onClick={() => onCommit(id)}>
                <span>
                  <code>{id.slice(0, 7)}</code> <bdi>{visible(subject)}</bdi>
                </span>
                <span className="quiet">
                  <bdi>{visible(author)}</bdi>, {clock(at)}
                </span>
              </button>
            </li>
          ))
        }
      </Listing>
      <Listing summary={count(files.length, 'file')}>
        {() =>
          files.map((file, at) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two paths that are not UTF-8 can read alike.
            <li key={at}>
              <button type="button" onClick={(event) => goToFile(event, at)}>
                <FileName file={file} />
                <FileTally file={file} />
              </button>
            </li>
          ))
        }
      </Listing>
    </>
  );
}

/** Its rows, which may be thousands, are made only once it is opened. */
function Listing({ summary, children }: { summary: string; children(): ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="listing" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <ul className="card">{children()}</ul>}
    </details>
  );
}

function goToFile({ currentTarget }: MouseEvent, at: number): void {
  const card = currentTarget.closest('.changes')?.querySelectorAll<HTMLElement>('.file')[at];
  card?.focus({ preventScroll: true });
  card?.scrollIntoView();
}
