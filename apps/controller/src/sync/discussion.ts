import { sameName } from '@nightcrew/protocol';
import { isOurAccount, type Repo } from '../store/repos.ts';
import type { Remark } from '../workflow/events.ts';
import type { Item } from '../workflow/item.ts';
import { splitPageMarker, withoutMarker } from '../workflow/marker.ts';
import { currentRequester } from '../workflow/requests/requesters.ts';
import { isTrusted } from './trust.ts';

/** Every comment on an issue, or on all three surfaces of a pull request, whoever wrote it. */
export async function remarksOn(repo: Repo, number: number, isPull: boolean): Promise<Remark[]> {
  const { issues, pulls } = repo.forge;
  const surfaces = [issues.comments(number), ...(isPull ? [pulls.reviews(number), pulls.inlineComments(number)] : [])];
  return (await Promise.all(surfaces)).flat().map((comment) => {
    const stripped = isOurAccount(repo.client, comment.author) ? withoutMarker(comment.body) : null;
    return { ...comment, on: number, body: stripped ?? splitPageMarker(comment.body).text, ours: stripped !== null };
  });
}

/** What trusted people and Nightcrew have said, oldest first. */
export async function trustedOnly(repo: Repo, remarks: Remark[], requester: string | null = null): Promise<Remark[]> {
  const spoken = remarks.filter((remark) => remark.body.trim() || remark.verdict === 'CHANGES_REQUESTED');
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
