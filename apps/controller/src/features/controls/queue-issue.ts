import { formatItem, UserError } from '@nightcrew/protocol';
import { locate } from '../../store/lookup.ts';
import type { Store } from '../../store/store.ts';
import { refresh, requestUnlabelled } from '../../sync/ingest.ts';
import { type Item, isBusy } from '../../workflow/item.ts';

/**
 * Starts work on an issue that has had none. Agents call this, so unlike `retry` it never approves a proposal or a
 * held change.
 */
export async function queueIssue(ctx: Store, text: string, actor: string): Promise<string> {
  const { repo, number } = locate(ctx, text);
  const name = formatItem(repo.name, number);
  // Labels that the feed has yet to bring are taken in first, or they would be passed over as history.
  const issue = await refresh(ctx, repo, number);
  if (!issue) throw new UserError(`There is no issue ${name}.`);
  if (issue.isPull) throw new UserError(`${name} is a pull request. Label it ${ctx.config.labels.agent} instead.`);
  if (!issue.open) throw new UserError(`${name} is closed. Reopen it first.`);
  let isNew = false;
  const admits = ({ phase }: Item): boolean => {
    isNew = phase === 'idle';
    return isNew;
  };
  const request = { asksFor: 'agent', actor: { name: actor, standing: 'maintainer' }, admits } as const;
  const { state } = await requestUnlabelled(ctx, repo, issue, request);
  if (isNew) return `Queued ${name}.`;
  if (isBusy(state)) return `${name} is already being worked on.`;
  throw new UserError(`${name} has been worked on. A person takes it further, with a label or \`nightcrew retry\`.`);
}
