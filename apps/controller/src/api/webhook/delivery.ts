import { z } from 'zod';
import type { Store } from '../../store/store.ts';
import { pollSourceEarly } from '../../sync/poll-early.ts';
import { feedKey } from '../../sync/poller.ts';

/** Where a webhook says to look. Nothing in it is believed, so a repeated or late one can do no harm. */
export interface Delivery {
  /** GitHub's id for the repository, not ours. */
  repoId: number | undefined;
  /** Whether the events feed may have news. */
  feed: boolean;
  number: number | undefined;
  commit: string | undefined;
  branch: string | undefined;
}

interface Subject {
  number: number;
  head: string | null;
  branch: string;
}

const numbered = z.object({ number: z.number() }).optional();
const onCommit = z.object({ head_sha: z.string() }).optional();
const payloadShape = z.object({
  repository: z.object({ id: z.number() }).nullish(),
  issue: numbered,
  pull_request: numbered,
  check_run: onCommit,
  check_suite: onCommit,
  sha: z.string().optional(),
  ref: z.string().optional(),
});

/** Null when it is no payload of GitHub's. A repository's webhook sends a form unless it is told to send JSON. */
export function readDelivery(event: string, contentType: string | undefined, body: Buffer): Delivery | null {
  const isForm = contentType?.startsWith('application/x-www-form-urlencoded');
  const text = isForm ? new URLSearchParams(String(body)).get('payload') : String(body);
  try {
    const { repository, issue, pull_request, check_run, check_suite, sha, ref } = payloadShape.parse(
      JSON.parse(text ?? ''),
    );
    return {
      repoId: repository?.id,
      feed: event === 'issues' || event === 'pull_request',
      number: (pull_request ?? issue)?.number,
      commit: (check_run ?? check_suite)?.head_sha ?? sha,
      branch: /^refs\/heads\/(.+)/.exec(ref ?? '')?.[1],
    };
  } catch {
    return null;
  }
}

/** A push to the base branch concerns everything, since any pull request may now conflict or be behind. */
export function concerns({ number, commit, branch }: Delivery, subject: Subject, baseBranch: string): boolean {
  return number === subject.number || commit === subject.head || branch === subject.branch || branch === baseBranch;
}

export async function promptPolls({ db, repos, signals }: Store, delivery: Delivery): Promise<void> {
  const repo = repos.watched.find(({ row }) => row.forge === 'github' && row.forge_id === String(delivery.repoId));
  if (!repo) return;
  if (delivery.feed) signals.emit('poll', feedKey(repo));
  if (delivery.number) pollSourceEarly({ signals }, repo.row.configured_as, 'recent');
  const subjects = await db
    .selectFrom('subjects')
    .innerJoin('items', 'items.id', 'subjects.item_id')
    .select(({ ref }) => ['item_id', 'subjects.number', ref('state', '->>').key('branch').as('branch')])
    .select(({ ref }) => ref('state', '->>').key('head').key('sha').as('head'))
    .where('subjects.repo_id', '=', repo.id)
    .where('subjects.open', '=', true)
    .execute();
  for (const subject of subjects) {
    if (concerns(delivery, subject, repo.baseBranch)) signals.emit('poll', `item ${subject.item_id}`);
  }
}
