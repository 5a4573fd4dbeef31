import type { IssueEvent } from '@nightcrew/forge';
import { type Edit, formatItem, sameName } from '@nightcrew/protocol';
import { type RawBuilder, sql } from 'kysely';
import { fromNow } from '../db/sql.ts';
import type { Repo } from '../store/repos.ts';
import type { EditRow } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

/** An event on GitHub, with what the page's record adds to it. */
export interface AttributedEvent extends IssueEvent {
  /** Who asked for it on the page. GitHub knows only the token's owner. */
  by?: string;
  /** The design that they were shown there. */
  design?: string;
  /** A flow label that came off as part of a move. Where the move leads is what counts, so this is no withdrawal. */
  madeWay?: boolean;
}

type Cause = Pick<EditRow, 'edit' | 'actor' | 'at' | 'state' | 'after_event'>;

/** How long after a write its event may first show. */
const EVENT_LAG_MS = 2 * 60_000;
/** More than clocks differ by, or a write's turn takes to come. */
const LATE_MS = 30_000;

/** The entry that an edit is about, in lower case. */
export const ENTRY: RawBuilder<string> = sql<string>`lower(coalesce(created, key))`;

/** Selects the edits that wait, or were settled within the last `ms`. */
export function isRecentEdit(ms: number): RawBuilder<boolean> {
  return sql<boolean>`(settled_at is null or settled_at > ${fromNow(-ms)})`;
}

export async function withPageActors(
  { db }: Store,
  repo: Repo,
  number: number,
  events: IssueEvent[],
): Promise<AttributedEvent[]> {
  if (events.length === 0) return events;
  const causes = await db
    .selectFrom('edits')
    .selectAll()
    .where(ENTRY, '=', formatItem(repo.name, number).toLowerCase())
    .where('after_event', 'is not', null)
    .where(isRecentEdit(EVENT_LAG_MS))
    .orderBy('id')
    .execute();
  return attribute(events, causes, repo.client.account.login);
}

export function attribute(events: IssueEvent[], causes: Cause[], ourLogin: string): AttributedEvent[] {
  return events.map((event) => {
    const cause = causes.findLast(({ after_event }) => event.id > (after_event ?? 0));
    if (!cause || !sameName(event.actor ?? '', ourLogin) || !explains(cause.edit, event)) return event;
    const { edit, actor, state, at } = cause;
    const replaced = 'label' in edit && event.kind === 'unlabeled';
    if (replaced && state !== 'waiting') return event;
    const design = ('design' in edit && edit.design) || undefined;
    return { ...event, by: actor, design, madeWay: replaced, at: whenChosen(event.at, at) };
  });
}

/** A label or command that waited out an outage approves only what could be read when the person chose it. */
export function whenChosen(postedAt: string, chosenAt: Date): string {
  return Date.parse(postedAt) - chosenAt.getTime() > LATE_MS ? chosenAt.toISOString() : postedAt;
}

function explains(edit: Edit, { kind, label }: IssueEvent): boolean {
  const among = (names: (string | null)[]): boolean => names.some((name) => sameName(name ?? '', label ?? '-'));
  if (kind !== 'labeled' && kind !== 'unlabeled') return false;
  if (edit.kind === 'labels') return among(kind === 'labeled' ? edit.add : edit.remove);
  if ('label' in edit) return among([edit.label]) === (kind === 'labeled');
  return edit.kind === 'create' && kind === 'labeled' && among(edit.labels);
}
