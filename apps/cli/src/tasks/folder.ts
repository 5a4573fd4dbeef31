import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { tryGit } from '@nightcrew/host';
import { messageOf, UsageError } from '@nightcrew/protocol';
import { refusal } from '../config/problems.ts';
import { readTextFile } from '../config/text-file.ts';
import { parseTask, stemOf, type Task } from './task.ts';

export interface Folder {
  /** What every clone calls it: its path in the repository. Outside one, its path on this machine. */
  place: string;
  /** In natural order of their names, so 2 comes before 10. */
  tasks: Task[];
  /** The Markdown files that are no tasks. */
  ignored: string[];
}

const MARKDOWN = /^[^.].*\.(?:md|markdown)$/i;
/** These often hold an example with `status: todo`. "003-email-template" is a task. */
const NEVER_A_TASK = /^(?:_.*|readme(?:\..*)?|(?:0+[-_])?(?:task[-_.])?template|.*\.template)$/i;

const naturally = new Intl.Collator('en', { numeric: true }).compare;

/** Reads every task in a folder, or reports every file that is wrong. `check` may throw a problem of its own. */
export async function readFolder(dir: string, check?: (task: Task) => void): Promise<Folder> {
  const tasks: Task[] = [];
  const ignored: string[] = [];
  const problems: string[] = [];
  for (const file of await markdownIn(dir)) {
    try {
      const task = NEVER_A_TASK.test(stemOf(file)) ? null : parseTask((await readTextFile(file)) ?? '', file);
      if (task) {
        check?.(task);
        tasks.push(task);
      } else ignored.push(file);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push(error.message);
    }
  }
  if (problems.length) throw refusal(problems);
  if (!tasks.length) {
    throw new UsageError(
      `${dir} holds no tasks. A task is a .md file whose front matter has "status: todo". Subfolders are not read.`,
    );
  }
  const prefix = await tryGit(dir, ['rev-parse', '--show-prefix']);
  return { place: prefix.ok ? prefix.stdout : await realpath(dir), tasks, ignored };
}

async function markdownIn(dir: string): Promise<string[]> {
  const entries = await readdir(dir, { withFileTypes: true }).catch((error) => {
    const why = error.code === 'ENOENT' ? 'does not exist' : `cannot be read as a folder (${messageOf(error)})`;
    throw new UsageError(`${dir} ${why}. Name the folder of task files.`);
  });
  return entries
    .filter((entry) => MARKDOWN.test(entry.name) && (entry.isFile() || entry.isSymbolicLink()))
    .map(({ name }) => join(dir, name))
    .sort()
    .sort((a, b) => naturally(stemOf(a), stemOf(b)));
}
