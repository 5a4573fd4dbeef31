import { createHash } from 'node:crypto';
import type { Issue } from '@nightcrew/forge';
import { TASK_MARKER } from '@nightcrew/protocol';
import { quote, refusal, repeats } from '../config/problems.ts';
import { ISSUE_KEY, stemOf, type Task } from './task.ts';

// An imported issue carries a digest of each trait of its task. Files get renamed and edited, so no one trait is enough.

const TRAITS = ['place', 'name', 'title', 'body'] as const;
type Trait = (typeof TRAITS)[number];
type Traits = Record<Trait, string>;

const MARKER = new RegExp(`${TASK_MARKER}((?:[0-9a-f]{12} ){4})-->`, 'g');
const NOTHING = digest('');

interface Likeness {
  shared: Trait[];
  /** Whether a new task could look like this too. Only a `todo` is doubted, since only it may be new. */
  doubt?: (issue: Issue) => boolean;
}

/** Strongest first. */
const LIKENESSES: Likeness[] = [
  { shared: ['place', 'name', 'title', 'body'] },
  { shared: ['place', 'title', 'body'] },
  { shared: ['place', 'name', 'title'] },
  { shared: ['place', 'name', 'body'] },
  { shared: ['title', 'body'] },
  { shared: ['place', 'title'], doubt: ({ open }) => !open },
  { shared: ['name', 'title'], doubt: ({ open }) => !open },
  { shared: ['place', 'name'], doubt: () => true },
];

export function markerFor(task: Task, place: string): string {
  const traits = traitsOf(task, place);
  return `${TASK_MARKER}${TRAITS.map((trait) => traits[trait]).join(' ')} -->`;
}

export function hasMarker(issue: Issue): boolean {
  return markedTraits(issue) !== null;
}

/** Pairs tasks with the issues made from them, one to one. Refuses to guess where a guess could lose or repeat work. */
export function pairTasks(tasks: Task[], place: string, issues: Issue[]): Map<Task, Issue> {
  const pairs = new Map<Task, Issue>();
  const declared = tasks.filter((task) => task.issue !== null);
  const problems = repeats(declared, ({ issue }) => String(issue)).map(
    ([first, { file, issue }]) => `${file}: ${first.file} has "${ISSUE_KEY}: ${issue}" too. Remove it from one.`,
  );
  for (const task of declared) {
    const issue = issues.find(({ number }) => number === task.issue);
    if (issue) pairs.set(task, issue);
    else problems.push(`${task.file}: There is no issue #${task.issue}. Correct or remove "${ISSUE_KEY}".`);
  }

  const unpaired = new Map(tasks.filter((task) => task.issue === null).map((task) => [task, traitsOf(task, place)]));
  const free = new Map(issues.filter(hasMarker).map((issue) => [issue, markedTraits(issue)]));
  for (const issue of pairs.values()) free.delete(issue);
  for (const { shared, doubt } of LIKENESSES) {
    for (const [task, traits] of unpaired) {
      const [issue] = [...free].find(([, marked]) => marked && alike(traits, marked, shared)) ?? [];
      if (!issue) continue;
      if (task.status === 'todo' && doubt?.(issue)) problems.push(doubtful(task, issue, shared));
      pairs.set(task, issue);
      unpaired.delete(task);
      free.delete(issue);
    }
  }
  if (problems.length) throw refusal(problems);
  return pairs;
}

/** Two tasks are not alike merely because both lack a title, or both a body. */
function alike(a: Traits, b: Traits, shared: Trait[]): boolean {
  const content = shared.filter((trait) => trait === 'title' || trait === 'body');
  const blank = content.length > 0 && content.every((trait) => a[trait] === NOTHING);
  return !blank && shared.every((trait) => a[trait] === b[trait]);
}

function doubtful({ file }: Task, { number, title }: Issue, shared: Trait[]): string {
  const trait = shared.includes('title') ? 'title' : 'file name';
  return (
    `${file}: #${number} (${quote(title)}) came from a task with this ${trait} and other text. ` +
    `If it is the same task, add "${ISSUE_KEY}: ${number}" to the front matter. If not, change the ${trait}.`
  );
}

function traitsOf({ file, title, body }: Task, place: string): Traits {
  return { place: digest(place), name: digest(stemOf(file)), title: digest(title), body: digest(body) };
}

function markedTraits({ body }: Issue): Traits | null {
  const digests = [...body.matchAll(MARKER)].at(-1)?.[1];
  if (!digests) return null;
  const [place = '', name = '', title = '', text = ''] = digests.split(' ');
  return { place, name, title, body: text };
}

function digest(text: string): string {
  return createHash('sha256').update(text.normalize().replace(/\s+/g, ' ')).digest('hex').slice(0, 12);
}
