import type { Objection } from '@nightcrew/protocol';
import type { ReactNode } from 'react';
import type { PullDetails } from '../api/types.ts';
import { count, webAddress } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';
import { type Look, OutLink, Section } from '../ui/parts.tsx';
import { Mark } from '../ui/state-icon.tsx';

type Check = PullDetails['checks'][number];

const CHECKS: Record<Check['state'], Look> = {
  red: { label: 'Failed', icon: 'close', tone: 'bad' },
  pending: { label: 'Not finished', icon: 'clock', tone: 'lit' },
  green: { label: 'Passed', icon: 'check', tone: 'good' },
};
const WORST_FIRST = Object.keys(CHECKS);
/** More passed checks than this are folded, so that they do not push the change out of sight. */
const MOST_PASSED = 2;

/** A gate that has not passed is an objection. */
export const GATE: Record<Exclude<PullDetails['gate'], 'not-passed'>, Look> = {
  passed: { label: 'The review gate passed this commit', icon: 'check', tone: 'good' },
  none: { label: 'This repository has no review gate', icon: 'ring', tone: 'plain' },
};

export function lookOfObjection({ text, serious }: Objection): Look {
  return serious ? { label: text, icon: 'warning', tone: 'bad' } : { label: text, icon: 'speech', tone: 'lit' };
}

/** What nobody can merge past. */
export function obstacleTo({ draft, conflicts, baseBranch }: PullDetails): string | null {
  return draft ? 'It is a draft.' : conflicts ? `It conflicts with ${baseBranch}.` : null;
}

function verdictOn(change: PullDetails): Look {
  const obstacle = obstacleTo(change);
  const serious = change.objections.filter((objection) => objection.serious).length;
  if (obstacle) return { label: `It cannot be merged. ${obstacle}`, icon: 'off', tone: 'bad' };
  if (serious > 0) return { label: `${count(serious, 'objection')} to merging`, icon: 'warning', tone: 'bad' };
  if (change.objections.length > 0) return { label: 'Read this before you merge', icon: 'speech', tone: 'lit' };
  return { label: 'No objection to merging', icon: 'done', tone: 'good' };
}

/** All that speaks for or against a pull request's commit. */
export function Checks({ change, isOpen }: { change: PullDetails; isOpen: boolean }): ReactNode {
  const { head, branch, baseBranch, checks, gate, objections } = change;
  const verdict = verdictOn(change);
  const passed = checks.filter(({ state }) => state === 'green');
  const folded = passed.length > MOST_PASSED ? passed : [];
  const listed = checks
    .filter((check) => !folded.includes(check))
    .sort((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));
  // A check has a row of its own.
  const facts = isOpen ? objections.filter(({ id }) => !id.startsWith('checks-')).map(lookOfObjection) : [];
  return (
    <Section title="Checks" note={checks.length > 0 ? `${passed.length} of ${checks.length} passed` : 'None reported'}>
      <div className="card checks">
        <div className={`verdict ${isOpen ? verdict.tone : 'plain'}`}>
          {isOpen && (
            <strong>
              <Icon name={verdict.icon} />
              {verdict.label}
            </strong>
          )}
          <p className="quiet">
            <code>{head.slice(0, 7)}</code> of <code>{branch}</code>, into <code>{baseBranch}</code>
          </p>
        </div>
        <ul>
          {facts.map((fact) => (
            <Fact key={fact.label} {...fact} />
          ))}
          <Rows checks={listed} />
          {gate !== 'not-passed' && <Fact {...GATE[gate]} />}
        </ul>
        {folded.length > 0 && (
          <details>
            <summary>
              <Mark {...CHECKS.green} /> {count(folded.length, 'check')} passed
            </summary>
            <ul>
              <Rows checks={folded} />
            </ul>
          </details>
        )}
      </div>
    </Section>
  );
}

function Fact({ label, icon, tone }: Look): ReactNode {
  return (
    <li>
      <span className={`mark ${tone}`}>
        <Icon name={icon} />
      </span>
      <bdi>{label}</bdi>
    </li>
  );
}

function Rows({ checks }: { checks: Check[] }): ReactNode {
  return checks.map(({ name, state, summary, url }, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: two checks can share a name.
    <li key={index}>
      <Mark {...CHECKS[state]} />
      <bdi>{name}</bdi>
      <bdi className="quiet">{summary}</bdi>
      {url && webAddress(url) && (
        <OutLink href={url}>
          Log<span className="for-readers"> of {name}</span>
        </OutLink>
      )}
    </li>
  ));
}
