import type { Entry, EntryWork } from '@nightcrew/protocol';
import type { ReactNode } from 'react';
import { NEEDS } from '../item/looks.ts';
import { Avatar } from '../ui/avatar.tsx';
import { capitalised } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';
import { LabelChip } from '../ui/label.tsx';
import type { Look } from '../ui/parts.tsx';
import { Mark } from '../ui/state-icon.tsx';
import { useLegend } from './legend.ts';

const CHECKS: Record<NonNullable<Entry['checks']>, Look> = {
  passing: { label: 'Checks pass', icon: 'check', tone: 'good' },
  failing: { label: 'Checks fail', icon: 'close', tone: 'bad' },
  pending: { label: 'Checks are running', icon: 'clock', tone: 'lit' },
};

const REVIEWS: Record<NonNullable<EntryWork['review']>['outcome'], Look> = {
  open: { label: 'under way', icon: 'eye', tone: 'lit' },
  passed: { label: 'passed', icon: 'eye', tone: 'good' },
  failed: { label: 'not passed', icon: 'eye', tone: 'bad' },
  abandoned: { label: 'abandoned', icon: 'eye', tone: 'plain' },
};

export function Checks({ entry }: { entry: Entry }): ReactNode {
  return entry.checks && <Mark {...CHECKS[entry.checks]} />;
}

export function Unconfirmed(): ReactNode {
  return <span className="unconfirmed" role="img" aria-label="Not confirmed yet" title="Not confirmed yet" />;
}

function Note({ label, icon, tone }: Look): ReactNode {
  return (
    <span className={`work-note mark ${tone}`} title={label}>
      <Icon name={icon} />
      <bdi>{label}</bdi>
    </span>
  );
}

/** What the agents are doing, or what the entry waits for, and then its review. */
export function Work({ work: { running, need, waitingFor, review } }: { work: EntryWork }): ReactNode {
  const waiting = running.length === 0 && !need && waitingFor;
  return (
    <>
      {running.map(({ stage, agent, machine }) => {
        const label = `${capitalised(stage)} · ${agent} on ${machine}`;
        return <Note key={label} label={label} icon="play" tone="lit" />;
      })}
      {need && <Note {...NEEDS[need]} />}
      {waiting && <Note label={`Waiting for ${waiting}`} icon="clock" tone="plain" />}
      {review && (
        <Note {...REVIEWS[review.outcome]} label={`Review round ${review.round} ${REVIEWS[review.outcome].label}`} />
      )}
    </>
  );
}

export function Labels({ repo, names, most }: { repo: string; names: string[]; most: number }): ReactNode {
  const { colorOf, stepOf } = useLegend();
  const flowFirst = names.toSorted((a, b) => Number(!stepOf(a)) - Number(!stepOf(b)));
  return (
    <>
      {flowFirst.slice(0, most).map((name, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a chip has no state, and a search refills it.
        <LabelChip key={at} name={name} color={colorOf(repo, name)} />
      ))}
      <More names={flowFirst.slice(most)} />
    </>
  );
}

function More({ names }: { names: string[] }): ReactNode {
  return (
    names.length > 0 && (
      <span className="and-more" title={names.join(', ')}>
        +{names.length}
      </span>
    )
  );
}

export function Assignees({ logins }: { logins: string[] }): ReactNode {
  if (logins.length === 0) return null;
  const label = `Assigned to ${logins.join(', ')}`;
  return (
    <span className="people" role="img" aria-label={label} title={label}>
      {logins.slice(0, 3).map((login) => (
        <Avatar key={login} name={login} />
      ))}
      <More names={logins.slice(3)} />
    </span>
  );
}

export function Progress({ entry: { subIssues } }: { entry: Entry }): ReactNode {
  if (!subIssues?.total) return null;
  const { done, total } = subIssues;
  const label = `${done} of ${total} sub-issues done`;
  return (
    <span className="sub-issues" role="img" aria-label={label} title={label}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={total} strokeDasharray={`${done} ${total}`} />
      </svg>
      {done}/{total}
    </span>
  );
}
