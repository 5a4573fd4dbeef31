import type { Issue } from '@nightcrew/forge';
import { type Labels, sameName } from '@nightcrew/protocol';
import type { Status } from './status-words.ts';

/** Of two flow labels, the one earlier here counts. */
const STATUS_BY_FLOW = [
  ['human', 'blocked'],
  ['requester', 'blocked'],
  ['doing', 'doing'],
  ['review', 'doing'],
  ['pr', 'doing'],
  ['blocked', 'blocked'],
  ['agent', 'todo'],
  ['done', 'done'],
] as const;

/** What the flow label among `names` says, or null if there is none. A role or a person may follow a label's name. */
export function flowStatus(names: string[], labels: Labels): Status | null {
  const carries = (label: string): boolean =>
    names.some((name) => sameName(name, label) || sameName(name.slice(0, label.length + 1), `${label}/`));
  return STATUS_BY_FLOW.find(([flow]) => carries(labels[flow]))?.[1] ?? null;
}

/** A task never returns to `todo`, which would offer it to whatever reads the folder next. */
export function nextStatus(current: Status, issue: Issue, labels: Labels): Status {
  if (!issue.open) return issue.dropped ? 'blocked' : 'done';
  const status = flowStatus(issue.labels, labels) ?? 'todo';
  return status === 'todo' && current !== 'todo' ? 'doing' : status;
}
