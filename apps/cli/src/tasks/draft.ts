import { inert, inlineCode, MAX_BODY_CHARS } from '@nightcrew/forge';
import { JOINER, UsageError } from '@nightcrew/protocol';
import { count } from '../output/text.ts';
import { markerFor } from './identity.ts';
import { type Task, titleOf } from './task.ts';

const MAX_TITLE_CHARS = 256;

export function draftIssue(task: Task, place: string): { title: string; body: string } {
  return { title: titleOf(task), body: `${proseOf(task)}\n\n${markerFor(task, place)}`.trimStart() };
}

/** Refuses a `todo` that could not become an issue. */
export function checkDraft(task: Task): void {
  if (task.status !== 'todo') return;
  if (!task.title && !task.body) throw new UsageError(`${task.file}: The task has no title and no text. Write one.`);
  const within = (part: string, text: string, limit: number): void => {
    if (text.length <= limit) return;
    const size = `${count(text.length, 'character')}, over the limit of ${limit.toLocaleString('en')} for an issue`;
    throw new UsageError(`${task.file}: The ${part} has ${size}. Shorten it.`);
  };
  within('title', titleOf(task), MAX_TITLE_CHARS);
  // First as written, which spares parsing a megabyte of Markdown.
  within('text', task.body, MAX_BODY_CHARS);
  within('text', proseOf(task), MAX_BODY_CHARS);
}

/** Backlog.md numbers its criteria "#1", "#2" and so on, between markers. GitHub would link each to an issue. */
function withoutItemLinks(body: string): string {
  return body.replace(/^<!-- (\w+):BEGIN -->$(?:(?!<!--).)*/gms, (list) =>
    list.replace(/^- \[.\] #(?=\d)/gm, `$&${JOINER}`),
  );
}

function proseOf({ phase, body }: Task): string {
  return [phase && `Phase: ${inlineCode(phase)}`, inert(withoutItemLinks(body))].filter(Boolean).join('\n\n');
}
