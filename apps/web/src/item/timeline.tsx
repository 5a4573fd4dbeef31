import type { EditRecord } from '@nightcrew/protocol';
import type { ReactNode } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import type { ItemView, Run } from '../api/types.ts';
import { describeEdit } from '../edits/describe.ts';
import { capitalised, clock, duration, spending } from '../ui/format.ts';
import { Markdown } from '../ui/markdown.tsx';
import { Badge, Elapsed } from '../ui/parts.tsx';
import { lookOfRun } from './looks.ts';

interface TimelineProps {
  view: ItemView | null;
  edits: EditRecord[];
  shownRun: number | undefined;
  /** Another run's transcript was asked for. */
  onShow(): void;
}

/** Who did what, newest first: the agents' runs, the workflow's notes, and edits from the page. */
export function Timeline({ view, edits, shownRun, onShow }: TimelineProps): ReactNode {
  // An item's history tells of these itself.
  const isNoted = ({ edit, state }: EditRecord): boolean =>
    view !== null && state === 'done' && (edit.kind === 'merge' || edit.kind === 'state');
  const deeds = edits.filter((record) => record.state !== 'waiting' && !isNoted(record)).map(deedOf);
  const events = [...(view?.events ?? []), ...deeds].map(({ at, actor, text }, index) => ({
    key: `event ${index}`,
    at,
    body: (
      <p className="event">
        <bdi>{capitalised(text)}</bdi>
        {actor && <span className="quiet"> · {actor}</span>}
      </p>
    ),
  }));
  const runs = (view?.runs ?? []).map((run) => ({
    key: `run ${run.id}`,
    at: run.endedAt ?? new Date().toISOString(),
    body: <RunCard run={run} shown={run.id === shownRun} onShow={onShow} />,
  }));
  const entries = [...runs, ...events].sort((a, b) => a.at.localeCompare(b.at)).reverse();
  const times = entries.map(({ at }) => clock(at));
  return (
    <>
      <ol className="timeline">
        {entries.map(({ key, at, body }, index) => (
          <li key={key}>
            <time dateTime={at}>{times[index] !== times[index - 1] && times[index]}</time>
            {body}
          </li>
        ))}
      </ol>
      {view && view.omitted > 0 && (
        <p className="more">
          And {view.omitted} earlier, which <code>nightcrew history</code> lists.
        </p>
      )}
    </>
  );
}

function deedOf({ at, actor, edit, state, note }: EditRecord): { at: string; actor: string; text: string } {
  return {
    at,
    actor,
    text: state === 'done' ? describeEdit(edit, 'past') : `Could not ${describeEdit(edit)}. ${note}`,
  };
}

function RunCard({ run, shown, onShow }: { run: Run; shown: boolean; onShow(): void }): ReactNode {
  const [path] = useLocation();
  const search = new URLSearchParams(useSearchParams()[0]);
  search.set('run', String(run.id));
  const { stage, worker, agent, startedAt, endedAt, result, problem, usage } = run;
  return (
    <div className={`card run ${shown ? 'shown' : ''}`}>
      <div className="spread">
        <h3>{capitalised(stage)}</h3>
        <Badge {...lookOfRun(run)} />
      </div>
      <p className="quiet">
        {agent} on {worker} ·{' '}
        {endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : <Elapsed since={startedAt} />}
        {spending(usage).map((figure) => ` · ${figure}`)}
      </p>
      {(result?.body || problem) && (
        <details>
          <summary>{problem ? 'What went wrong' : 'Result'}</summary>
          {problem ? <pre className="problem">{problem}</pre> : <Markdown text={result?.body ?? ''} />}
        </details>
      )}
      {!shown && (
        <Link href={`${path}?${search}`} replace state={history.state} onClick={onShow}>
          Show transcript
        </Link>
      )}
    </div>
  );
}
