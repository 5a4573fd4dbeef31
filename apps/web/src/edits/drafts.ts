import type { EditRequest, ReviewComment } from '@nightcrew/protocol';
import { useSyncExternalStore } from 'react';
import { cache } from '../api/cache.ts';
import { BOARD_KEY, type Board } from '../backlog/store.ts';

// Unsent text lives in localStorage, so it outlasts navigation and a reload, and goes with signing out.

const PREFIX = 'nightcrew.draft.';
const listeners = new Set<() => void>();

/** An entry's key names its reply. */
export const NEW_ISSUE = { repo: 'issue.repo', title: 'issue.title', body: 'issue.body', labels: 'issue.labels' };

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener('storage', listener);
  return () => {
    listeners.delete(listener);
    removeEventListener('storage', listener);
  };
}

export function readDraft(name: string): string {
  return localStorage.getItem(PREFIX + name) ?? '';
}

function writeDraft(name: string, text: string): void {
  if (text) localStorage.setItem(PREFIX + name, text);
  else localStorage.removeItem(PREFIX + name);
  for (const listener of listeners) listener();
}

export function useDraft(name: string): [string, (text: string) => void] {
  return [useSyncExternalStore(subscribe, () => readDraft(name)), (text) => writeDraft(name, text)];
}

/** Comments on lines are kept by item, so that its issue and its pull request have the same. */
export function lineDraftsName(key: string, board: Board | null | undefined): string {
  return `lines.${board?.entries.get(key)?.work?.item ?? key}`;
}

export function parseLineDrafts(stored: string): ReviewComment[] {
  return stored ? JSON.parse(stored) : [];
}

/** Empties a draft that has been sent, unless it has been changed since. */
export function clearSentDraft(name: string, sent: string): void {
  if (readDraft(name) === sent) writeDraft(name, '');
}

/** The new issue's repository and labels are only choices, and are no loss. */
export function hasUnsentText(): boolean {
  const choices = [NEW_ISSUE.repo, NEW_ISSUE.labels].map((name) => PREFIX + name);
  return Object.keys(localStorage).some((key) => key.startsWith(PREFIX) && !choices.includes(key));
}

/** Gives the text of a refused edit back, ahead of whatever has been typed since. */
export function restoreDraft({ key, edit }: EditRequest): void {
  const restore = (name: string, text: string, joint: string): void =>
    writeDraft(name, [text, readDraft(name)].filter(Boolean).join(joint));
  if (edit.kind === 'comment') restore(key, edit.body, '\n\n');
  if (edit.kind === 'review') {
    const lines = lineDraftsName(key, cache.getQueryData<Board>(BOARD_KEY));
    const comments = oneToALine([...edit.comments, ...parseLineDrafts(readDraft(lines))]);
    if (comments.length > 0) writeDraft(lines, JSON.stringify(comments));
    restore(key, edit.body, '\n\n');
  }
  if ('reply' in edit && edit.reply) restore(key, edit.reply, '\n\n');
  if (edit.kind !== 'create') return;
  writeDraft(NEW_ISSUE.repo, key);
  writeDraft(NEW_ISSUE.labels, edit.labels.join('\n'));
  restore(NEW_ISSUE.title, edit.title, ' ');
  restore(NEW_ISSUE.body, edit.body, '\n\n');
}

function oneToALine(comments: ReviewComment[]): ReviewComment[] {
  const byLine = new Map<string, ReviewComment>();
  for (const comment of comments) {
    const line = [comment.revision, comment.line, comment.path].join();
    byLine.set(line, { ...comment, body: [byLine.get(line)?.body, comment.body].filter(Boolean).join('\n\n') });
  }
  return [...byLine.values()];
}
