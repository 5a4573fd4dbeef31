import { type ReactNode, useState } from 'react';
import { useSession } from '../api/session.ts';
import type { PullDetails } from '../api/types.ts';
import { useEdit } from '../edits/use-edit.ts';
import { Icon } from '../ui/icon.tsx';
import { type Look, Section } from '../ui/parts.tsx';
import { Mark } from '../ui/state-icon.tsx';
import { MergeDialog } from './merge-dialog.tsx';
import type { Subject } from './use-details.ts';

const CHECKS: Record<PullDetails['checks'][number]['state'], Look> = {
  red: { label: 'Failed', icon: 'close', tone: 'bad' },
  pending: { label: 'Not finished', icon: 'clock', tone: 'lit' },
  green: { label: 'Passed', icon: 'check', tone: 'good' },
};
const WORST_FIRST = Object.keys(CHECKS);

/** A pull request's commit, its checks, and the way to merge it. */
export function ChangeBox({
  subject: { key, entry, pending },
  change,
}: {
  subject: Subject;
  change: PullDetails;
}): ReactNode {
  const { me } = useSession();
  const { canEdit } = useEdit();
  // What the dialog shows holds still, however the branch moves.
  const [confirming, setConfirming] = useState<PullDetails | null>(null);
  const { head, branch, baseBranch, checks, draft, conflicts } = change;
  const merging = pending.some(({ edit }) => edit.kind === 'merge');
  const obstacle = draft ? 'It is a draft.' : conflicts ? `It conflicts with ${baseBranch}.` : null;
  const sorted = checks.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));
  const passed = checks.filter(({ state }) => state === 'green').length;
  return (
    <Section title="Checks" note={checks.length > 0 ? `${passed} of ${checks.length} passed` : 'None reported'}>
      <ul className="card rows checks">
        {sorted.map(({ name, state, summary }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two checks can share a name.
          <li key={index}>
            <Mark {...CHECKS[state]} />
            <bdi>{name}</bdi>
            <bdi className="quiet">{summary}</bdi>
          </li>
        ))}
        <li className="merge-row">
          <p className="quiet">
            <code>{head.slice(0, 7)}</code> of <code>{branch}</code>, into <code>{baseBranch}</code>
            {entry?.state === 'open' && obstacle && <span className="caution"> {obstacle}</span>}
          </p>
          {entry?.state === 'open' && me.role === 'admin' && (
            <button
              type="button"
              className={change.concerns.length === 0 ? 'primary' : undefined}
              disabled={!canEdit || merging || obstacle !== null}
              onClick={() => setConfirming(change)}
            >
              <Icon name="merged" />
              {merging ? 'Merging…' : 'Merge…'}
            </button>
          )}
        </li>
      </ul>
      {confirming && <MergeDialog entryKey={key} change={confirming} onClose={() => setConfirming(null)} />}
    </Section>
  );
}
