import type { ReactNode } from 'react';
import type { ItemView } from '../api/types.ts';
import { clock } from '../ui/format.ts';
import { Takeover } from './takeover.tsx';

/** What has been said to an item's agent, and the way to take over from it. */
export function Steering({ view }: { view: ItemView }): ReactNode {
  return (
    <div className="steering">
      {view.messages.length > 0 && (
        <ol aria-label="Messages to the agent">
          {view.messages.map(({ id, at, actor, text, run, waitingFor }) => (
            <li key={id}>
              <p dir="auto">{text}</p>
              <p className="quiet">
                {actor}, {clock(at)} · {waitingFor === null ? `Arrived in run ${run}` : `Waits for ${waitingFor}`}
              </p>
            </li>
          ))}
        </ol>
      )}
      <Takeover view={view} />
    </div>
  );
}
