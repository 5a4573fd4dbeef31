import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import type { ItemView, Run } from '../api/types.ts';
import { Changes } from '../changes/changes.tsx';
import { Ledger } from '../item/ledger.tsx';
import { lookOfItem } from '../item/looks.ts';
import { Timeline } from '../item/timeline.tsx';
import { Transcript } from '../item/transcript.tsx';
import { Steering } from '../steering/steering.tsx';
import { count, spending } from '../ui/format.ts';
import { Markdown } from '../ui/markdown.tsx';
import { Empty, Section } from '../ui/parts.tsx';
import { ChangeBox } from './change.tsx';
import { Discussion, Opening } from './discussion.tsx';
import { Fields } from './fields.tsx';
import { Relations } from './relations.tsx';
import type { Subject } from './use-details.ts';

/** All that lies under the heading, in one column or two as there is room. */
export function Contents({ subject }: { subject: Subject }): ReactNode {
  const { entry, catalogue, details, view } = subject;
  const [search] = useSearchParams();
  const run = view?.runs.find(({ id }) => String(id) === search.get('run')) ?? view?.runs.at(-1);
  const edits = details?.edits ?? [];
  const talk = <Discussion key="talk" subject={subject} />;
  const work = view && <Work key="work" view={view} run={run} />;
  return (
    <div className="details-body">
      {entry && catalogue && <Fields entry={entry} catalogue={catalogue} />}
      <div className="stack details-main">
        <Opening subject={subject} />
        {entry && <Relations entry={entry} />}
        {view && <NeedDetail view={view} description={details?.opening.body ?? ''} />}
        {details?.change && <ChangeBox subject={subject} change={details.change} />}
        <Changes entryKey={subject.key} />
        {view?.busy ? [work, talk] : [talk, work]}
      </div>
      {(view || edits.length > 0) && (
        <div className="details-record">
          <Section title="Timeline" note={view && costOf(view)}>
            <Timeline view={view} edits={edits} shownRun={run?.id} />
          </Section>
        </div>
      )}
    </div>
  );
}

function Work({ view, run }: { view: ItemView; run: Run | undefined }): ReactNode {
  return (
    <>
      <Ledger ledger={view.ledger} />
      <Section title="Transcript" note={run && `${run.stage} on ${run.worker}`}>
        {run ? (
          <Transcript key={run.id} item={view.item} run={run} />
        ) : (
          <Empty title="No run yet">The agent's output appears here as soon as a machine takes the job.</Empty>
        )}
        <Steering view={view} />
      </Section>
    </>
  );
}

function costOf({ runs, usage }: ItemView): string {
  const unreported = usage.costUsd === null ? ['no cost reported'] : [];
  return [count(runs.length, 'run'), ...spending(usage), ...unreported].join(' · ');
}

function NeedDetail({ view, description }: { view: ItemView; description: string }): ReactNode {
  const { need } = view;
  if (!need?.detail || (need.kind === 'pull' && description.includes(need.detail.trim()))) return null;
  return (
    <Section title={lookOfItem(view).label} note={need.kind === 'question' && 'Reply below, then hand it to the agent'}>
      <div className="card padded need-detail">
        {need.kind === 'failure' ? <pre className="problem">{need.detail}</pre> : <Markdown text={need.detail} />}
      </div>
    </Section>
  );
}
