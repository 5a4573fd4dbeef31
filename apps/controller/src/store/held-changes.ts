import { createHash } from 'node:crypto';
import type { Brief, RepoConfig } from '@nightcrew/protocol';
import type { CommitSettings, Remark } from '../workflow/events.ts';
import type { Item } from '../workflow/item.ts';
import { hasCommentSince, isOutdated, whyHeld } from '../workflow/requests/publishing.ts';

/** The settings that shape a commit. They are compared by digest, since a variable may hold a secret. */
export function commitSettings({ setup, check, env, commitAuthor }: RepoConfig, baseBranch: string): CommitSettings {
  const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
  const shaping = [setup, check, variables, commitAuthor?.name, commitAuthor?.email, baseBranch];
  return { digest: createHash('sha256').update(JSON.stringify(shaping)).digest('hex'), check: check ?? null };
}

/** What a job is told of the held change that it starts from, if it does. */
export function heldFor(
  { unpublished: change }: Item,
  commits: Brief['commits'],
  settings: CommitSettings,
  remarks: Remark[],
): Brief['held'] {
  if (!change || change.head === commits.published || change.head !== commits.start) return undefined;
  if (!change.parkedAt || !(whyHeld(change) || isOutdated(change, settings))) return undefined;
  // Comments or edits made since it was held need an agent's attention.
  if (!change.onlyRecheck || commits.checkpoint || hasCommentSince(remarks, change.parkedAt)) return {};
  // Its answers to findings stay with the item, and go out with whichever commit is published.
  const { verdicts: _, ...result } = change.result;
  return { result };
}
