import { type ReactNode, useState } from 'react';
import type { PullDetails } from '../api/types.ts';
import { useEdit } from '../edits/use-edit.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import type { Look } from '../ui/parts.tsx';

const METHODS: Record<PullDetails['method'], string> = {
  squash: 'Squash and merge',
  merge: 'Create a merge commit',
  rebase: 'Rebase and merge',
};

const GATE: Record<PullDetails['gate'], Look> = {
  passed: { label: 'The review gate passed this commit.', icon: 'check', tone: 'good' },
  'not-passed': { label: 'The review gate has not passed this commit.', icon: 'warning', tone: 'bad' },
  none: { label: 'This repository has no review gate.', icon: 'ring', tone: 'plain' },
};

function factsOf({ gate, checks, blocked }: PullDetails): Look[] {
  const named = (state: string): string =>
    checks
      .filter((check) => check.state === state)
      .map(({ name }) => name)
      .join(', ');
  const warnings = [
    named('red') && `Checks have failed: ${named('red')}.`,
    named('pending') && `Checks have not finished: ${named('pending')}.`,
  ].filter(Boolean);
  const warn = (label: string): Look => ({ label, icon: 'warning', tone: 'bad' });
  const calm: Look =
    checks.length > 0
      ? { label: 'Every check passed.', icon: 'check', tone: 'good' }
      : { label: 'No check has reported on it.', icon: 'ring', tone: 'plain' };
  return [
    GATE[gate],
    ...(warnings.length > 0 ? warnings.map(warn) : [calm]),
    ...(blocked ? [warn("Branch protection is not satisfied. An administrator's token may override it.")] : []),
  ];
}

export function MergeDialog({
  entryKey,
  change,
  onClose,
}: {
  entryKey: string;
  change: PullDetails;
  onClose(): void;
}): ReactNode {
  const { edit, canEdit } = useEdit();
  const [method, setMethod] = useState(change.method);
  const { head, baseBranch, concerns } = change;
  const risky = concerns.length > 0;

  function merge(): void {
    edit(entryKey, { kind: 'merge', head, base: baseBranch, method, despite: concerns });
    onClose();
  }

  return (
    <Dialog
      title={`Merge ${entryKey}?`}
      dismiss="Go back"
      onClose={onClose}
      action={
        <button type="button" className={risky ? 'danger' : 'primary'} disabled={!canEdit} onClick={merge}>
          {risky ? 'Merge anyway' : 'Merge'}
        </button>
      }
    >
      <p>
        This merges commit <code>{head.slice(0, 7)}</code> into <code>{baseBranch}</code>. If the branch has moved,
        nothing is merged.
      </p>
      <ul className="merge-facts">
        {factsOf(change).map(({ label, icon, tone }) => (
          <li key={label} className={`mark ${tone}`}>
            <Icon name={icon} />
            {label}
          </li>
        ))}
      </ul>
      <select
        aria-label="Method"
        value={method}
        onChange={({ target }) => setMethod(target.value as PullDetails['method'])}
      >
        {Object.entries(METHODS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </Dialog>
  );
}
