import { type ReactNode, useRef, useState } from 'react';
import { useSearchParams } from 'wouter';
import type { ItemView } from '../api/types.ts';
import { Timeline } from '../item/timeline.tsx';
import { Transcript } from '../item/transcript.tsx';
import { useHeldInView } from '../item/use-held-in-view.ts';
import { Steering } from '../steering/steering.tsx';
import { count, spending } from '../ui/format.ts';
import { Empty, Section } from '../ui/parts.tsx';
import { showPart } from './parts.tsx';
import type { Subject } from './use-details.ts';

/** One run's transcript, and the timeline from which to choose it. */
export function Runs({ subject: { view, sides } }: { subject: Subject }): ReactNode {
  const [search] = useSearchParams();
  const part = useRef<HTMLDivElement>(null);
  /** The run that is being read, which the next one must not replace. */
  const [held, setHeld] = useState<number | null>(null);
  useHeldInView(part);
  const runs = view?.runs ?? [];
  const run =
    runs.find(({ id }) => String(id) === search.get('run')) ?? runs.find(({ id }) => id === held) ?? runs.at(-1);
  const edits = sides.flatMap(({ details }) => details?.edits ?? []);
  return (
    <>
      <div ref={part} className="details-runs" tabIndex={-1}>
        {view && (
          <Section title="Transcript" note={run && `${run.stage} on ${run.worker}`}>
            {run ? (
              <Transcript key={run.id} item={view.item} run={run} onHold={(holds) => setHeld(holds ? run.id : null)} />
            ) : (
              <Empty title="No run yet">The agent's output appears here as soon as a machine takes the job.</Empty>
            )}
            <Steering view={view} />
          </Section>
        )}
      </div>
      <div className="details-record">
        {(view || edits.length > 0) && (
          <Section title="Timeline" note={view && costOf(view)}>
            <Timeline
              view={view}
              edits={edits}
              shownRun={run?.id}
              onShow={() => showPart(part.current, 'runs', 'nearest')}
            />
          </Section>
        )}
      </div>
    </>
  );
}

function costOf({ runs, usage }: ItemView): string {
  const unreported = usage.costUsd === null ? ['no cost reported'] : [];
  return [count(runs.length, 'run'), ...spending(usage), ...unreported].join(' · ');
}
