import {
  type CollisionDetection,
  type DndContextProps,
  MouseSensor,
  TouchSensor,
  useSensor,
  useSensors,
} from '@dnd-kit/core';
import type { Entry } from '@nightcrew/protocol';
import { useState } from 'react';
import { useEdit } from '../../edits/use-edit.ts';
import type { Shortcuts } from '../../ui/shortcuts.ts';
import { useToast } from '../../ui/toasts.tsx';
import type { LayoutProps } from '../cursor.ts';
import { facetOf } from '../facets.ts';
import type { Column } from './arrange.ts';
import { type Move, planMove } from './moves.ts';

/** A card in the air. */
export interface Dragged {
  entry: Entry;
  over: Column | undefined;
  byKey: boolean;
  /** Null for the column that it is in. */
  moveTo(column: Column): Move | null;
}

interface Moving {
  dragged: Dragged | null;
  movable: boolean;
  lift(entry: Entry): void;
  /** Puts down a card that the keyboard holds, or the next Enter would drop it unawares. */
  onBlur(): void;
  /** The keys that apply while the keyboard holds a card. */
  keys: Shortcuts | null;
  dragging: DndContextProps;
}

const MOUSE = { activationConstraint: { distance: 5 } };
/** A finger that moves at once is scrolling. */
const TOUCH = { activationConstraint: { delay: 250, tolerance: 8 } };
const SIDEWAYS_ONLY = { threshold: { x: 0.12, y: 0 } };
/** The board says where a card is going, in the same words for every way of moving it. */
const silent = (): undefined => undefined;
const ANNOUNCEMENTS = { onDragStart: silent, onDragOver: silent, onDragEnd: silent, onDragCancel: silent };

/** None where something covers the board, as the details panel does. */
const columnUnderPointer: CollisionDetection = ({ pointerCoordinates: at, droppableContainers }) => {
  const topmost = at && document.elementsFromPoint(at.x, at.y).find((element) => !element.closest('.in-the-air'));
  if (!at || !topmost?.closest('.board')) return [];
  return droppableContainers.filter(({ node }) => {
    const head = node.current?.getBoundingClientRect();
    return head && at.x >= head.left && at.x <= head.right;
  });
};

/** Nothing is written until a card is dropped, so that passing over a column cannot start an agent. */
export function useMoving({ board, view, setCursor }: LayoutProps, columns: Column[]): Moving {
  const { edit, canEdit } = useEdit();
  const toast = useToast();
  const sensors = useSensors(useSensor(MouseSensor, MOUSE), useSensor(TouchSensor, TOUCH));
  const [grip, setGrip] = useState<{ key: string; over: Column['value'] | undefined; byKey: boolean } | null>(null);
  const facet = facetOf(view.columns, board.catalogue);
  const entry = grip && canEdit ? board.entries.get(grip.key) : undefined;
  const dragged: Dragged | null =
    grip && entry
      ? {
          entry,
          over: columns.find(({ value }) => value === grip.over),
          byKey: grip.byKey,
          moveTo: (to) => (to.value === facet.of(entry) ? null : planMove(entry, view.columns, to, board.catalogue)),
        }
      : null;

  function drop(column: Column | undefined): void {
    setGrip(null);
    const move = column && dragged?.moveTo(column);
    if (!dragged || !move) return;
    if ('refusal' in move)
      toast({ text: `${dragged.entry.key} cannot go to ${column.title}. ${move.refusal}`, failed: true });
    else edit(dragged.entry.key, move.edit);
    setCursor({ key: dragged.entry.key, byKey: dragged.byKey });
  }

  function hover(column: Column | undefined): void {
    setGrip((was) => was && { ...was, over: column?.value });
  }

  const step = (by: number) => (): void =>
    hover(columns[columns.indexOf(dragged?.over as Column) + by] ?? dragged?.over);
  const letGo = (): void => setGrip(null);
  const dropHere = (): void => drop(dragged?.over);
  return {
    dragged,
    movable: canEdit,
    lift: (card) => setGrip({ key: card.key, over: facet.of(card), byKey: true }),
    onBlur: () => setGrip((was) => (was?.byKey ? null : was)),
    keys: dragged?.byKey
      ? { ArrowLeft: step(-1), ArrowRight: step(1), ' ': dropHere, Enter: dropHere, Escape: letGo }
      : null,
    dragging: {
      sensors,
      collisionDetection: columnUnderPointer,
      autoScroll: SIDEWAYS_ONLY,
      accessibility: { announcements: ANNOUNCEMENTS },
      onDragStart: ({ active }) => setGrip({ key: String(active.id), over: undefined, byKey: false }),
      onDragOver: ({ over }) => hover(over ? columns[Number(over.id)] : undefined),
      onDragEnd: ({ over }) => drop(over ? columns[Number(over.id)] : undefined),
      onDragCancel: letGo,
    },
  };
}
