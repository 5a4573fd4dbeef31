import type { EditRecord } from '@nightcrew/protocol';
import { useSyncExternalStore } from 'react';
import { restoreDraft } from './drafts.ts';
import type { PendingEdit, PendingEdits } from './overlay.ts';

/** A browser's own edits are stored until they are settled, so that a refusal is told even after a reload. */
const OWN = 'nightcrew.edit.';
/** The board hears of a change by another subscription, and later. If it never says so, an edit is let go after this. */
const LONGEST_LINGER_MS = 30_000;

const own = new Map<string, EditRecord>(
  Object.entries(localStorage)
    .filter(([name]) => name.startsWith(OWN))
    .map(([name, json]) => [name.slice(OWN.length), JSON.parse(json)]),
);
const shown = new Map<string, PendingEdit>();
const settled = new Set<string>();
const onBoard = new Set<string>();
const listeners = new Set<() => void>();
let byKey: PendingEdits = new Map();

function publish(): void {
  const grouped = new Map<string, PendingEdit[]>();
  for (const record of shown.values()) grouped.set(record.key, [...(grouped.get(record.key) ?? []), record]);
  byKey = grouped;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Everybody's edits, not only this browser's. */
export function usePendingEdits(): PendingEdits {
  return useSyncExternalStore(subscribe, pendingEdits);
}

export function pendingEdits(): PendingEdits {
  return byKey;
}

/** What this tab, or one that is closed now, sent and has not heard the end of. */
export function ownEdits(): EditRecord[] {
  return [...own.values()];
}

export function addOwn(record: EditRecord): void {
  localStorage.setItem(OWN + record.id, JSON.stringify(record));
  own.set(record.id, record);
  shown.set(record.id, { ...record, unacknowledged: true });
  publish();
}

/** Takes in what the controller says of an edit. True, once, when that settles one of this browser's own. */
export function hear(record: EditRecord): boolean {
  const { id, state } = record;
  if (settled.has(id)) return false;
  const was = shown.get(id);
  if (state === 'waiting') {
    if (was && !was.unacknowledged && was.note === record.note && was.calledOffBy === record.calledOffBy) return false;
    shown.set(id, record);
    publish();
    return false;
  }
  settled.add(id);
  if (was && state === 'done') {
    shown.set(id, record);
    publish();
    setTimeout(forget, LONGEST_LINGER_MS, id);
    forgetIfOnBoard(id);
  } else forget(id);
  if (!own.delete(id)) return false;
  // Two tabs can both take it for their own, and its text must come back once.
  if (state === 'refused' && localStorage.getItem(OWN + id)) restoreDraft(record);
  localStorage.removeItem(OWN + id);
  return true;
}

/** Drops the pending edits whose results the board now shows. Dropped any sooner, the old value would flash. */
export function hearOnBoard(ids: string[]): void {
  for (const id of ids) {
    onBoard.add(id);
    forgetIfOnBoard(id);
  }
}

/** A comment is not on the board: it takes a reading of GitHub to arrive, and is known by its id when it has. */
function forgetIfOnBoard(id: string): void {
  const record = shown.get(id);
  if (record?.state === 'done' && record.edit.kind !== 'comment' && onBoard.has(id)) forget(id);
}

function forget(id: string): void {
  if (shown.delete(id)) publish();
}
