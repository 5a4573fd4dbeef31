import type { Issue } from '@nightcrew/forge';
import { UserError } from '@nightcrew/protocol';
import type { Store } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { withMarker } from '../../workflow/marker.ts';
import { observe } from '../translate.ts';
import { isOurs } from './comment.ts';
import type { Entry } from './entry.ts';

/** Opens an issue's parts and links them. They wear no flow label yet, so nothing starts before its links exist. */
export async function ensureSplit(ctx: Store, { write, nonce, isRepeat, repo }: Entry<'split'>): Promise<ItemEvent[]> {
  const { issues, relations } = repo.forge;
  if (!relations) throw new UserError(`${repo.name} has no links between issues, so none can be split.`);
  const earlier = isRepeat ? await issues.listBy(repo.client.account.login) : [];
  const parts: { issue: Issue; after: number[] }[] = [];
  for (const [index, { title, body, after }] of write.parts.entries()) {
    const partNonce = `${nonce}${index}`;
    const issue =
      earlier.find((candidate) => isOurs(repo, candidate, partNonce)) ??
      (await issues.create({
        title: ctx.scrub(title),
        body: withMarker(ctx.scrub(body), partNonce),
        labels: write.labels,
      }));
    parts.push({ issue, after });
  }

  const lacks = (linked: Issue[], { id }: Issue): boolean => !linked.some((issue) => issue.id === id);
  const children = (isRepeat && (await relations.subIssuesOf?.(write.number))) || [];
  for (const { issue, after } of parts) {
    if (lacks(children, issue)) await relations.addSubIssue?.(write.number, issue);
    const linked = isRepeat && after.length > 0 ? await relations.blockersOf(issue.number) : [];
    for (const { issue: blocker } of parts.filter((_part, index) => after.includes(index))) {
      if (lacks(linked, blocker)) await relations.addBlocker(issue.number, blocker);
    }
  }
  return [
    { type: 'parts-created', parts: parts.map(({ issue, after }) => ({ subject: observe(issue, null), after })) },
  ];
}
