import { useTable } from '@tanstack/react-table';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useMemo, useState } from 'react';
import { isUnconfirmed } from '../../edits/overlay.ts';
import { useShortcuts } from '../../ui/shortcuts.ts';
import { useIsTyping } from '../address.ts';
import { keeping, type LayoutProps } from '../cursor.ts';
import { facetOf, hasField } from '../facets.ts';
import { FoldButton, useFolds } from '../fold.tsx';
import { NAMES } from '../names.ts';
import { useSlots } from '../use-slots.ts';
import { FIELDS, type Field } from '../view.ts';
import { columns, features } from './columns.tsx';
import { type Line, tableLines } from './lines.ts';
import { EntryCells, Heading } from './rows.tsx';

/** As in the stylesheet. */
const ROW_HEIGHT = 36;

export function TableView({ board, shown, view, pending, cursor, setCursor }: LayoutProps): ReactNode {
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const [folded, toggle] = useFolds();
  const lines = useMemo(
    () => tableLines(shown, facetOf(view.group, board.catalogue), folded),
    [shown, view.group, board.catalogue, folded],
  );
  const at = lines.findIndex(({ id }) => id === cursor?.key);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller,
    estimateSize: () => ROW_HEIGHT,
    overscan: useIsTyping() ? 0 : 2,
    rangeExtractor: useMemo(() => keeping(at), [at]),
  });
  const drawn = list.getVirtualItems().map(({ index, start }) => ({ index, start, line: lines[index] as Line }));
  const slots = useSlots(
    drawn.map(({ line }) => line.id),
    view.query,
  );
  // The table model gets only the rows that are drawn, so that a keystroke does not build thousands.
  const indexes = list.getVirtualIndexes();
  const data = useMemo(
    () => indexes.map((index) => lines[index] as Line).flatMap((line) => ('entry' in line ? [line.entry] : [])),
    [indexes, lines],
  );
  const columnVisibility = useMemo(
    () =>
      Object.fromEntries(
        FIELDS.map((field) => [field, view.fields.includes(field) && hasField(board.catalogue, field)]),
      ),
    [view.fields, board.catalogue],
  );
  const table = useTable({ features, columns, data, getRowId: ({ key }) => key, state: { columnVisibility } });

  const go = (by: 1 | -1) => (): void => {
    const next = (by > 0 ? lines.slice(at + 1) : lines.slice(0, Math.max(at, 0)).reverse()).find(
      (line) => 'entry' in line,
    );
    if (next) setCursor({ key: next.id, byKey: true });
  };
  const foldIf = (open: boolean) => (): boolean => {
    const line = lines[at];
    if (line?.open === open) toggle(line.id);
    return line?.open === open;
  };
  useShortcuts({
    j: go(1),
    k: go(-1),
    ArrowDown: go(1),
    ArrowUp: go(-1),
    ArrowLeft: foldIf(true),
    ArrowRight: foldIf(false),
  });

  return (
    <div ref={setScroller} className="sheet">
      <table
        aria-label="Issues and pull requests"
        aria-rowcount={lines.length + 1}
        style={{ minWidth: `calc(${table.getTotalSize()}px + min(26rem, 88vw))` }}
      >
        <thead>
          <tr aria-rowindex={1}>
            <Heading by="title">{NAMES.title}</Heading>
            {table.getVisibleLeafColumns().map((column) => (
              <Heading key={column.id} by={column.id as Field} width={column.getSize()}>
                {NAMES[column.id as Field]}
              </Heading>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: list.getTotalSize() }}>
          {drawn.map(({ index, start, line }) => (
            <tr key={slots.get(line.id)} aria-rowindex={index + 2} data-index={index} style={{ top: start }}>
              {'entry' in line ? (
                <EntryCells
                  line={line}
                  row={table.getRow(line.id)}
                  cursor={cursor}
                  unconfirmed={isUnconfirmed(pending, line.id)}
                  toggle={toggle}
                />
              ) : (
                <th scope="rowgroup" colSpan={table.getVisibleLeafColumns().length + 1} className="group-head">
                  <FoldButton title={line.title} count={line.count} open={line.open} onClick={() => toggle(line.id)} />
                </th>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
