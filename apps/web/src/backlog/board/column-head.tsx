import { useDroppable } from '@dnd-kit/core';
import type { ReactNode } from 'react';
import { SET_BY_CONTROLLER } from '../../edits/steps.ts';
import { Mark } from '../../ui/state-icon.tsx';
import type { Column } from './arrange.ts';

/** It stands for the whole column as a place to drop a card, whichever lane that is over. */
export function ColumnHead({ column, index, state }: { column: Column; index: number; state: string }): ReactNode {
  const { setNodeRef } = useDroppable({ id: index });
  const setBy = column.step && SET_BY_CONTROLLER[column.step];
  return (
    <div ref={setNodeRef} className="column-head" data-step={column.step} data-drop={state}>
      <h2 dir="auto" title={column.title}>
        {column.title}
      </h2>
      <span className="tally">{column.count.toLocaleString('en')}</span>
      {setBy && <Mark label={setBy} icon="lock" tone="plain" />}
    </div>
  );
}
