import type { Comment, IssueEvent, RepoForge } from '@nightcrew/forge';
import { commandIn, shownOnly, splitPageMarker, withoutMarker } from '@nightcrew/forge';
import { sameName } from '@nightcrew/protocol';
import { isOurAccount, type Repo } from '../store/repos.ts';
import type { Actor, Remark } from '../workflow/events.ts';
import type { Item } from '../workflow/item.ts';
import { currentRequester, isRequesterBot } from '../workflow/requests/requesters.ts';

/** Long enough to cover a burst of labels, short enough that a change of access soon counts. */
const REMEMBER_MS = 15_000;

/** Trust comes from permission, never from a label or from `author_association`. A deleted account has none. */
async function actorFor(repo: Repo, login: string | null): Promise<Actor> {
  if (login === null) return { name: 'ghost', standing: 'stranger' };
  const canWrite = (): Promise<boolean> =>
    repo.remember(`writer ${login}`, { maxAge: REMEMBER_MS }, () => repo.forge.canWrite(login));
  if (isOurAccount(repo.client, login) || (await canWrite())) return { name: login, standing: 'maintainer' };
  const listed = repo.config.trustedUsers.some((user) => sameName(user, login));
  return { name: login, standing: listed ? 'trusted' : 'stranger' };
}

/** Who made each of these requests, by login. */
export async function actorsOf(repo: Repo, requests: Pick<IssueEvent, 'actor'>[]): Promise<Map<string | null, Actor>> {
  const actors = new Map<string | null, Actor>();
  for (const { actor } of requests) actors.set(actor, { ...(await actorFor(repo, actor)), login: actor ?? undefined });
  return actors;
}

export async function isTrusted(repo: Repo, login: string | null): Promise<boolean> {
  return (await actorFor(repo, login)).standing !== 'stranger';
}

/** Every comment on an issue, or on all three surfaces of a pull request, whoever wrote it. */
export async function commentsOn({ issues, pulls }: RepoForge, number: number, isPull: boolean): Promise<Comment[]> {
  const surfaces = [issues.comments(number), ...(isPull ? [pulls.reviews(number), pulls.inlineComments(number)] : [])];
  return (await Promise.all(surfaces)).flat();
}

/**
 * The same, with Nightcrew's own told apart and the hidden markers taken off. A requester bot passes on strangers' words,
 * so only what shows of its comments is kept.
 */
export async function remarksOn(repo: Repo, number: number, isPull: boolean): Promise<Remark[]> {
  return (await commentsOn(repo.forge, number, isPull)).map((comment) => {
    const stripped = isOurAccount(repo.client, comment.author) ? withoutMarker(comment.body) : null;
    const { text } = splitPageMarker(comment.body);
    const body = stripped ?? (isRequesterBot(comment.author ?? '', { repo: repo.config }) ? shownOnly(text) : text);
    return { ...comment, on: number, body, ours: stripped !== null };
  });
}

/** A command with no text says no more than a label does, except that `redesign` objects to the work so far. */
function saysSomething({ body, ours, verdict }: Remark): boolean {
  if (verdict === 'CHANGES_REQUESTED') return true;
  const command = ours ? null : commandIn(body);
  return command ? command.hasText || command.word === 'redesign' : body.trim() !== '';
}

/** What trusted people and Nightcrew have said, oldest first. */
export async function trustedOnly(repo: Repo, remarks: Remark[], requester: string | null = null): Promise<Remark[]> {
  const spoken = remarks.filter(saysSomething);
  const trusted = new Set<string | null>();
  for (const author of new Set(spoken.map((remark) => remark.author))) {
    if ((author && requester && sameName(author, requester)) || (await isTrusted(repo, author))) trusted.add(author);
  }
  return spoken
    .filter(({ author }) => trusted.has(author))
    .sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

/** The trusted discussion on an item's issue and pull request. */
export async function discussionOf(repo: Repo, item: Item): Promise<Remark[]> {
  const { issue, pull } = item;
  const remarks = await Promise.all([
    issue ? remarksOn(repo, issue.number, false) : [],
    pull ? remarksOn(repo, pull.number, true) : [],
  ]);
  return trustedOnly(repo, remarks.flat(), currentRequester(item, { repo: repo.config }));
}
