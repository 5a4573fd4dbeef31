import type { Issue, IssueEvent, Pull } from '@nightcrew/forge';
import { type Labels, sameName } from '@nightcrew/protocol';
import type { Row } from '../store/schema.ts';
import type { Actor, CommandComment, ItemEvent, Observation, RequestKind } from '../workflow/events.ts';
import { flowOf, suffixOf } from '../workflow/labels.ts';
import type { AttributedEvent } from './attribution.ts';

// From GitHub's events to ours. Nothing here does I/O.

export type Intent = Pick<Row<'label_intents'>, 'id' | 'kind' | 'label'>;

/** A pull request is described by one read of it alone, so that its head and its state belong together. */
export function observe(issue: Issue, pull: Pull | null): Observation {
  if (pull) return observePull(pull);
  const { number, isPull, title, body, author, open, labels } = issue;
  return { number, isPull, title, body, author, open, labels, pull: null };
}

export function observePull(pull: Pull): Observation {
  const { number, title, body, author, labels, state, head, branch, baseBranch, fork, updatedAt } = pull;
  const facts = { state, head, branch, baseBranch, fork, updatedAt };
  return { number, isPull: true, title, body, author, open: state === 'open', labels, pull: facts };
}

export function requestKindOf(label: string, labels: Labels): RequestKind | null {
  if (sameName(label, labels.autopilot)) return 'autopilot';
  const flow = flowOf(label, labels);
  return flow === 'agent' || flow === 'review' ? flow : null;
}

export function isRequest({ kind, label }: IssueEvent, labels: Labels): boolean {
  return kind === 'labeled' && label !== null && requestKindOf(label, labels) !== null;
}

/** Of the past of an issue that we have not been following, only the labels that it still wears mean anything. */
export function stillStanding(events: IssueEvent[], issue: Issue): IssueEvent[] {
  const lastAdded = (label: string): IssueEvent | undefined =>
    events.findLast((event) => event.kind === 'labeled' && sameName(event.label ?? '', label));
  const standing = issue.labels.map(lastAdded);
  return events.filter((event) => standing.includes(event));
}

/**
 * Separates people's events from our own. A label cannot be added twice running, so the first matching event uses an
 * intent up even if somebody else got there first: our write then made no event, and the intent must not linger.
 */
export function matchIntents(
  events: IssueEvent[],
  intents: Intent[],
  ourLogin: string,
): { byPeople: IssueEvent[]; used: number[] } {
  const used: number[] = [];
  const byPeople = events.filter((event) => {
    const intent = intents.find(
      ({ id, kind, label }) => !used.includes(id) && kind === event.kind && sameName(label, event.label ?? ''),
    );
    if (intent) used.push(intent.id);
    return !(intent && sameName(event.actor ?? '', ourLogin));
  });
  return { byPeople, used };
}

/** What must be read from GitHub before an issue's events can be translated. */
export interface EventContext {
  subject: Observation;
  labels: Labels;
  /** The standing of each person who made a request, by login. */
  actors: Map<string | null, Actor>;
  /** When an untrusted author's title and text were last edited. */
  edits: string[];
}

export function toItemEvents(event: AttributedEvent, { subject, labels, actors, edits }: EventContext): ItemEvent[] {
  const { label, design } = event;
  if (label === null || event.madeWay) return [];
  const flow = flowOf(label, labels);
  const name = event.by ?? event.actor ?? 'ghost';
  if (event.kind === 'unlabeled' && flow === 'agent')
    return subject.labels.some((other) => flowOf(other, labels) === 'agent')
      ? []
      : [{ type: 'withdrawn', actor: name, on: subject.number }];
  if (event.kind !== 'labeled') return [];
  const asksFor = requestKindOf(label, labels);
  if (asksFor) {
    const editedSince = edits.some((at) => isLater(at, event.at));
    const actor: Actor = { standing: 'stranger', ...actors.get(event.actor), name };
    return [
      {
        type: 'requested',
        asksFor,
        actor,
        label: { name: label, role: suffixOf(label, labels.agent), on: subject, at: event.at, editedSince, design },
      },
    ];
  }
  // Stopping is safe, so anyone who can label may do it.
  const stops = flow === 'human' || flow === 'blocked' || flow === 'done';
  return stops ? [{ type: 'stopped', actor: name, with: { number: subject.number, label }, at: event.at }] : [];
}

/** What people did to an issue, by label and by command, in the order that they did it. */
export function actsIn(events: AttributedEvent[], commands: CommandComment[], context: EventContext): ItemEvent[] {
  const acts: (AttributedEvent | CommandComment)[] = [...events];
  for (const command of commands) {
    const next = acts.findIndex(({ at }) => isLater(at, command.at));
    acts.splice(next === -1 ? acts.length : next, 0, command);
  }
  return acts.flatMap((act) => ('word' in act ? toCommanded(act, context) : toItemEvents(act, context)));
}

function toCommanded(command: CommandComment, { subject, actors, edits }: EventContext): ItemEvent {
  const { author, at, commit, page } = command;
  const editedSince = edits.some((edit) => isLater(edit, at));
  const actor: Actor = { standing: 'stranger', ...actors.get(author), name: page?.by ?? author ?? 'ghost' };
  return { type: 'commanded', command, actor, label: { name: null, role: null, on: subject, at, commit, editedSince } };
}

function isLater(one: string, other: string): boolean {
  return Date.parse(one) > Date.parse(other);
}
