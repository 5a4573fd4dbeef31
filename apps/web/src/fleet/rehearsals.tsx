import type { Rehearsal } from '@nightcrew/protocol';
import { describeRehearsal } from '@nightcrew/protocol/plain';
import type { ReactNode } from 'react';
import { Icon } from '../ui/icon.tsx';
import { Elapsed } from '../ui/parts.tsx';

/** A machine's last rehearsal of each repository, failures first. */
export function Rehearsals({ rehearsals }: { rehearsals: Rehearsal[] }): ReactNode {
  const sorted = [...rehearsals].sort(
    (a, b) => Number(!a.failure) - Number(!b.failure) || a.repo.localeCompare(b.repo),
  );
  return (
    <div className="rehearsals">
      {sorted.length === 0 ? (
        <p>
          Nothing rehearsed yet: run <code>nightcrew rehearse</code> there
        </p>
      ) : (
        <p>Last rehearsals</p>
      )}
      {sorted.map((last) => (
        <RehearsalRow key={last.repo} rehearsal={last} />
      ))}
    </div>
  );
}

function RehearsalRow({ rehearsal }: { rehearsal: Rehearsal }): ReactNode {
  const { repo, commit, at, steps, failure } = rehearsal;
  return (
    <details>
      <summary className={failure ? 'failed' : undefined}>
        <Icon name={failure ? 'warning' : 'check'} /> {repo}: {describeRehearsal(rehearsal)} ·{' '}
        <Elapsed since={at} suffix=" ago" />
      </summary>
      <p>
        commit: <code>{commit.slice(0, 7)}</code>
      </p>
      {steps.map(({ kind, command }) => (
        <p key={kind}>
          {kind}: <code>{command}</code>
        </p>
      ))}
      {failure && <pre>{[failure.message, failure.output].filter(Boolean).join('\n\n')}</pre>}
    </details>
  );
}
