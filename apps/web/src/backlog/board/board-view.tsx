import { DndContext, DragOverlay } from '@dnd-kit/core';
import type { Entry } from '@nightcrew/protocol';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type CSSProperties, type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { useShortcuts } from '../../ui/shortcuts.ts';
import type { LayoutProps } from '../cursor.ts';
import { facetOf } from '../facets.ts';
import { useFolds } from '../fold.tsx';
import { arrange, type Column, type Direction, type Lane, locate, neighbour, pullsByIssue } from './arrange.ts';
import { Card } from './card.tsx';
import { ColumnHead } from './column-head.tsx';
import { Cells, Swimlanes } from './lanes.tsx';
import { type Dragged, useMoving } from './use-moving.ts';

/** An empty column gives way to those with something to read. */
const widthOf = (column: Column | undefined): number => (column?.count ? 276 : 184);

export function BoardView(props: LayoutProps): ReactNode {
  const { board, shown, view, pending, cursor, setCursor } = props;
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const [folded, toggle] = useFolds();
  const pulls = useMemo(
    () => pullsByIssue(board.entries, facetOf(view.columns, board.catalogue)),
    [board.entries, view.columns, board.catalogue],
  );
  const { columns, lanes } = useMemo(
    () => arrange(shown, pulls, { columns: view.columns, swimlanes: view.swimlanes }, board.catalogue),
    [shown, pulls, view.columns, view.swimlanes, board.catalogue],
  );
  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller,
    getItemKey: useCallback((index: number) => columns[index]?.value ?? index, [columns]),
    estimateSize: (index) => widthOf(columns[index]),
    useFlushSync: false,
  });
  const drawn = new Set(across.getVirtualItems().map(({ index }) => index));

  const unfolded = lanes.map((lane) => (lane.repo && folded.has(lane.repo) ? { ...lane, cells: [] } : lane));
  const hasCursor = ({ key }: Entry): boolean => pulls.get(key)?.some((pull) => pull.key === cursor?.key) ?? false;
  const onCard = cursor && locate(unfolded, ({ key }) => key === cursor.key);
  const place = cursor && (onCard ?? locate(unfolded, hasCursor));
  const { dragged, movable, lift, onBlur, keys, dragging } = useMoving(props, columns);

  const go = (direction: Direction) => (): void => {
    const next = neighbour(unfolded, place, direction);
    if (next) setCursor({ key: next.key, byKey: true });
  };
  function pickUp(): boolean {
    const entry = onCard && movable && document.activeElement?.matches('.entry-link') && board.entries.get(cursor.key);
    if (entry) lift(entry);
    return Boolean(entry);
  }
  useShortcuts(
    keys ?? {
      j: go('down'),
      k: go('up'),
      ArrowDown: go('down'),
      ArrowUp: go('up'),
      ArrowLeft: go('left'),
      ArrowRight: go('right'),
      ' ': pickUp,
    },
  );
  const aimedAt = dragged?.byKey ? columns.indexOf(dragged.over as Column) : -1;
  useEffect(() => {
    scroller?.querySelectorAll('.column-head')[aimedAt]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [scroller, aimedAt]);

  const inFlow = view.columns === 'flow';
  const deck = { pulls, pending, inFlow, cursor, movable, query: view.query, lifted: dragged?.entry.key };
  const cells = { deck, columns, place, inSight: (index: number) => drawn.has(index) };
  const tracks = { '--tracks': columns.map((column) => `${widthOf(column)}px`).join(' ') } as CSSProperties;
  return (
    <DndContext {...dragging}>
      <section
        ref={setScroller}
        aria-label="Columns"
        className={view.swimlanes ? 'board laned' : 'board'}
        style={tracks}
        onBlur={onBlur}
      >
        <div className="board-row board-heads">
          {columns.map((column, index) => (
            <ColumnHead
              key={JSON.stringify(column.value)}
              column={column}
              index={index}
              state={dropState(dragged, column)}
            />
          ))}
        </div>
        {view.swimlanes ? (
          scroller && <Swimlanes {...cells} lanes={lanes} scroller={scroller} folded={folded} toggle={toggle} />
        ) : (
          <Cells {...cells} lane={lanes[0] as Lane} within={null} />
        )}
      </section>
      <DragOverlay dropAnimation={null} className="in-the-air">
        {dragged && (
          <div inert>
            <Card
              entry={dragged.entry}
              pulls={pulls.get(dragged.entry.key)}
              pending={pending}
              inFlow={inFlow}
              cursor={null}
            />
          </div>
        )}
      </DragOverlay>
      <div className="move-hint" role="status">
        {dragged && <MoveHint dragged={dragged} />}
      </div>
    </DndContext>
  );
}

function dropState(dragged: Dragged | null, column: Column): string {
  const move = dragged?.moveTo(column);
  if (move && 'refusal' in move) return 'refused';
  return dragged && dragged.over === column ? 'over' : '';
}

function MoveHint({ dragged: { over, moveTo, byKey } }: { dragged: Dragged }): ReactNode {
  const move = over && moveTo(over);
  const aim =
    move && ('refusal' in move ? `Not ${over.title}. ${move.refusal}` : `Move to ${over.title}. ${move.caveat ?? ''}`);
  return (
    <p className="toast">
      <bdi>{aim ?? 'Choose a column'}</bdi>
      {byKey && (
        <span className="quiet">
          <kbd>←</kbd> <kbd>→</kbd> choose, <kbd>Enter</kbd> drops, <kbd>Esc</kbd> cancels
        </span>
      )}
    </p>
  );
}
