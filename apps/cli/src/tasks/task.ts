import { basename, extname } from 'node:path';
import { UsageError } from '@nightcrew/protocol';
import { quote } from '../config/problems.ts';
import { lineAt, plainText } from '../config/text-file.ts';
import { type Field, readFrontMatter, textOf } from './front-matter.ts';
import { type Status, statusCalled } from './status-words.ts';

/** The key by which a person says which issue a task has, when Nightcrew cannot tell. */
export const ISSUE_KEY = 'nightcrew-issue';

export interface Task {
  file: string;
  status: Status;
  /** What the file calls it, and where in its text. */
  statusWord: string;
  statusAt: number;
  /** Empty when the file gives none. */
  title: string;
  phase: string;
  body: string;
  issue: number | null;
}

const STATUS_WORD = /^(\s*["'“‘]?)([a-z]+(?:[ _-][a-z]+)?)["'”’]?\s*(?:#.*)?$/i;
// Without a "status" field, only the plainest words show that a task was meant.
const STRAY_WORD = /^\s*["'“‘]?(?:to[ _-]?do|doing|done|blocked)["'”’]?\s*(?:#.*)?$/i;
const STATUS_LINE = /^.{0,4}status\W{1,6}(?:to[ _-]?do|doing|done|blocked)\W{0,9}$/im;
const CHOICES = 'todo, doing, done or blocked';

/** Null for Markdown that is no task. Throws `file:line: cause and fix` for what was meant as one and is not. */
export function parseTask(text: string, file: string): Task | null {
  const problem = (offset: number, message: string): UsageError =>
    new UsageError(`${file}:${lineAt(text, offset)}: ${message}`);
  const { fields, body } = readFrontMatter(text, file) ?? { fields: [], body: text };
  const field = (key: string): Field | undefined => {
    const [first, repeat] = fields.filter((candidate) => candidate.key === key);
    if (repeat) throw problem(repeat.offset, `"${key}" is set twice. Keep one.`);
    return first;
  };
  const value = (key: string): string => {
    const found = field(key);
    return found ? textOf(found) : '';
  };

  const status = field('status');
  if (!status) {
    const stray = text.search(STATUS_LINE);
    if (stray !== -1) {
      throw problem(stray, 'Write the status as "status: todo", unindented, between "---" lines that start the file.');
    }
    if (!fields.some(({ raw }) => STRAY_WORD.test(raw)) && !(fields.length && /^#+ Objective/im.test(body)))
      return null;
    throw problem(fields[0]?.offset ?? 0, `The front matter has no "status". Add it: ${CHOICES}.`);
  }
  const [, lead = '', word = ''] = STATUS_WORD.exec(status.raw) ?? [];
  const known = statusCalled(word);
  if (!known) throw problem(status.offset, `${quote(status.raw.trim())} is not a status. Write ${CHOICES}.`);

  const issue = field(ISSUE_KEY);
  const number = issue && /^\s*["']?#?(\d{1,9})["']?\s*(?:#.*)?$/.exec(issue.raw)?.[1];
  if (issue && !number) throw problem(issue.offset, `"${ISSUE_KEY}" must be an issue's number, such as 12.`);

  const prose = plainText(body).normalize().trim();
  return {
    file,
    status: known,
    statusWord: word,
    statusAt: status.offset + lead.length,
    title: value('title') || (/^# (.+)/.exec(prose)?.[1]?.trim() ?? ''),
    phase: value('phase'),
    body: prose,
    issue: number ? Number(number) : null,
  };
}

export function stemOf(file: string): string {
  return basename(file, extname(file)).normalize();
}

export function titleOf({ title, file }: Task): string {
  return title || stemOf(file);
}

/** The text that `task` was read from, with another status word and nothing else changed. */
export function withStatus(text: string, { statusAt, statusWord }: Task, word: string): string {
  return text.slice(0, statusAt) + word + text.slice(statusAt + statusWord.length);
}
