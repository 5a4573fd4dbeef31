import { describeRehearsal } from '@nightcrew/protocol/plain';
import type { ReactNode } from 'react';
import type { Machine } from '../api/types.ts';
import { Icon } from '../ui/icon.tsx';
import { Elapsed } from '../ui/parts.tsx';

/** A machine's last rehearsal of each repository, failures first. Each opens to its commands and what went wrong. */
export function Rehearsals({ rehearsals }: Pick<Machine, 'rehearsals'>): ReactNode {
  if (rehearsals.length === 0) {
    return (
      <p className="quiet">
        Nothing rehearsed yet. Run <code>nightcrew rehearse</code> on it.
      </p>
    );
  }
  return [...rehearsals]
    .sort((a, b) => Number(!a.failure) - Number(!b.failure) || a.repo.localeCompare(b.repo))
    .map((last) => (
      <details key={last.repo} className="rehearsal">
        <summary className={last.failure ? 'failed' : undefined}>
          <Icon name={last.failure ? 'warning' : 'check'} /> {last.repo}: {describeRehearsal(last)} ·{' '}
          <Elapsed since={last.at} suffix=" ago" />
        </summary>
        <p>
          Rehearsed at <code>{last.commit.slice(0, 7)}</code>
        </p>
        {last.steps.map(({ kind, command }) => (
          <p key={kind}>
            {kind}: <code>{command}</code>
          </p>
        ))}
        {last.failure && <pre>{[last.failure.message, last.failure.output].filter(Boolean).join('\n\n')}</pre>}
      </details>
    ));
}
