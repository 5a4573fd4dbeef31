import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { Action } from '../ui/action.tsx';
import { capitalised, count, itemPath } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';
import { describeEdit, describeWait } from './describe.ts';
import type { PendingEdit } from './overlay.ts';
import { usePendingEdits } from './pending.ts';

/** Most edits are made within this time, and should not make the page jump. */
const PATIENCE_MS = 4000;

/** Everybody's edits that are held up, above whatever page is open, newest first, each with a way to call it off. */
export function WaitingEdits(): ReactNode {
  const waiting = [...usePendingEdits().values()]
    .flat()
    .filter(({ state }) => state === 'waiting')
    .sort((a, b) => a.at.localeCompare(b.at));
  const oldest = waiting[0]?.id;
  const [overdue, setOverdue] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setOverdue(oldest), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [oldest]);
  // It stays while a queue drains, and goes when that is empty.
  if (!oldest || (overdue === undefined && !waiting.some(({ note }) => note))) return null;
  return (
    <section className="waiting-edits" aria-label="Waiting edits">
      <details open>
        <summary>
          <Icon name="clock" />
          <span aria-live="polite">{count(waiting.length, 'edit')} not made yet</span>
        </summary>
        <ul>
          {waiting.toReversed().map((record) => (
            <WaitingEdit key={record.id} record={record} />
          ))}
        </ul>
      </details>
    </section>
  );
}

function WaitingEdit({ record }: { record: PendingEdit }): ReactNode {
  const { id, key, edit, actor, calledOffBy, unacknowledged } = record;
  const deed = describeEdit(edit);
  const text = edit.kind === 'create' ? edit.title : 'body' in edit && edit.body;
  return (
    <li>
      <div>
        <p>
          {edit.kind === 'create' ? key : <Link href={itemPath(key)}>{key}</Link>} <strong>{capitalised(deed)}</strong>{' '}
          {text && <q dir="auto">{text}</q>}
        </p>
        <p className="quiet">
          {actor} · {describeWait(record)}
        </p>
      </div>
      {!calledOffBy && !unacknowledged && (
        <Action
          label="Call off"
          subject={`${key}: ${deed}`}
          run={async (api) => {
            const { state } = await api.edits.callOff.mutate({ id });
            return state === 'done' ? `${key}: it was too late to call that off.` : null;
          }}
        />
      )}
    </li>
  );
}
