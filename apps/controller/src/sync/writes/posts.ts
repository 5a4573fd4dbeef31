import {
  type Comment,
  ForgeError,
  hasMarker,
  type Issue,
  type LineComment,
  type Pull,
  TryLater,
  withMarker,
} from '@nightcrew/forge';
import { addUsage, NO_USAGE, UserError } from '@nightcrew/protocol';
import { isInDiff } from '../../git/compare.ts';
import type { WriteAttempt } from '../../outbox/forge-writes.ts';
import { isOurAccount, type Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { ItemEvent } from '../../workflow/events.ts';
import { beingPublished } from '../../workflow/requests/publishing.ts';
import { observe, observePull } from '../translate.ts';

// What Nightcrew posts carries a hidden nonce, by which a repeat finds an earlier try.

function isOurs({ client }: Repo, comment: Pick<Comment, 'author' | 'body'>, nonce: string): boolean {
  return isOurAccount(client, comment.author) && hasMarker(comment.body, nonce);
}

function marked({ scrub }: Store, body: string, nonce: string): string {
  return withMarker(scrub(body), nonce);
}

export async function ensureComment(
  ctx: Store,
  { write, nonce, isRepeat, repo }: WriteAttempt<'comment'>,
): Promise<ItemEvent[]> {
  const { issues } = repo.forge;
  const earlier = isRepeat ? await issues.comments(write.number) : [];
  const comment =
    earlier.find((candidate) => isOurs(repo, candidate, nonce)) ??
    (await issues.comment(write.number, marked(ctx, write.body, nonce)));
  return write.offer
    ? [{ type: 'posted', offer: write.offer, comment: { id: comment.id, at: comment.createdAt } }]
    : [];
}

/** Opens the item's pull request, or adopts the one that its branch already has. */
export async function ensurePull(
  ctx: Store,
  { write, nonce, isRepeat, item, repo }: WriteAttempt<'open-pull'>,
): Promise<ItemEvent[]> {
  const { branch } = item.state;
  const { pulls } = repo.forge;
  // An earlier try's pull request counts even if it has been merged or closed since.
  const existing = async (): Promise<Pull | undefined> =>
    (await pulls.from(branch)).find((pull) => pull.state === 'open' || isOurs(repo, pull, nonce));
  const wanted = { branch, baseBranch: repo.baseBranch, title: ctx.scrub(write.title), draft: write.draft };
  const open = (): Promise<Pull> =>
    pulls.open({ ...wanted, body: marked(ctx, write.body, nonce) }).catch(async (error: unknown) => {
      if (!(error instanceof ForgeError && error.details.invalid)) throw error;
      const duplicate = await existing();
      if (duplicate) return duplicate;
      await repo.rereadDefaultBranch();
      throw repo.baseBranch === wanted.baseBranch ? error : new TryLater(`The base branch is now ${repo.baseBranch}`);
    });

  let pull = isRepeat ? await existing() : undefined;
  if (!pull && beingPublished(item.state, write.head)) pull = await open();
  if (!pull) return [];
  return [{ type: 'pull-opened', head: write.head, subject: observePull(pull), adopted: !isOurs(repo, pull, nonce) }];
}

export async function ensureDraft({ write, isRepeat, repo }: WriteAttempt<'draft'>): Promise<ItemEvent[]> {
  const pull = await repo.forge.pulls.get(write.number);
  if (pull?.state !== 'open') return [];
  const changes = pull.draft !== write.draft;
  if (changes) await repo.forge.pulls.setDraft(pull, write.draft);
  return write.draft && (changes || isRepeat) ? [{ type: 'made-draft' }] : [];
}

/** Posts a round's summary, which holds every finding, with a copy on its line of each one that is in the diff. */
export async function ensureReview(ctx: Store, attempt: WriteAttempt<'review'>): Promise<void> {
  const { write, nonce, isRepeat, repo } = attempt;
  const { pulls, issues } = repo.forge;
  const isPosted = async (): Promise<boolean> =>
    [...(await pulls.reviews(write.number)), ...(await issues.comments(write.number))].some((posted) =>
      isOurs(repo, posted, nonce),
    );
  if (isRepeat && (await isPosted())) return;
  try {
    const lines = (await linesInDiff(attempt)).map((line) => ({ ...line, body: marked(ctx, line.body, nonce) }));
    await pulls.postReview(write.number, write.head, marked(ctx, write.body, nonce), lines);
  } catch (error) {
    // GitHub may draw the diff otherwise, or no longer have the commit. The summary must get through regardless.
    if (!(error instanceof ForgeError && error.details.invalid)) throw error;
    if (!(await isPosted())) await issues.comment(write.number, marked(ctx, write.body, nonce));
  }
}

async function linesInDiff({ write, item, repo }: WriteAttempt<'review'>): Promise<LineComment[]> {
  const base = await repo.mirror.branchTip(item.state.pull?.baseBranch ?? repo.baseBranch);
  const kept: LineComment[] = [];
  for (const comment of write.lines) {
    if (base && (await isInDiff(repo.mirror, base, write.head, comment.path, comment.line))) kept.push(comment);
  }
  return kept;
}

export async function ensureReply(ctx: Store, { write, nonce, isRepeat, repo }: WriteAttempt<'reply'>): Promise<void> {
  const { pulls } = repo.forge;
  const isPosted = isRepeat && (await pulls.inlineComments(write.number)).some((posted) => isOurs(repo, posted, nonce));
  if (!isPosted) await pulls.replyInline(write.number, write.thread, marked(ctx, write.body, nonce));
}

/** Opens an issue's parts and links them. They wear no flow label yet, so nothing starts before its links exist. */
export async function ensureSplit(
  ctx: Store,
  { write, nonce, isRepeat, repo }: WriteAttempt<'split'>,
): Promise<ItemEvent[]> {
  const { issues, relations } = repo.forge;
  if (!relations) throw new UserError(`${repo.name} has no links between issues, so none can be split.`);
  const earlier = isRepeat ? await issues.listBy(repo.client.account.login) : [];
  const parts: { issue: Issue; after: number[] }[] = [];
  for (const [index, { title, body, after }] of write.parts.entries()) {
    const partNonce = `${nonce}${index}`;
    const part = { title: ctx.scrub(title), body: marked(ctx, body, partNonce), labels: write.labels };
    const issue = earlier.find((candidate) => isOurs(repo, candidate, partNonce)) ?? (await issues.create(part));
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

export async function ensureReceipt(ctx: Store, attempt: WriteAttempt<'receipt'>): Promise<ItemEvent[]> {
  const runs = await ctx.db.selectFrom('leases').select('usage').where('item_id', '=', attempt.item.id).execute();
  const { costUsd, inputTokens, cachedTokens, outputTokens } = runs
    .map(({ usage }) => usage ?? NO_USAGE)
    .reduce(addUsage, NO_USAGE);
  const tokens = (inputTokens + cachedTokens + outputTokens).toLocaleString('en');
  const cost = `- Cost: ${costUsd === null ? 'none' : `$${costUsd.toFixed(2)}`} reported, for ${tokens} tokens in ${runs.length} runs`;
  return ensureComment(ctx, {
    ...attempt,
    write: { kind: 'comment', number: attempt.write.number, body: `${attempt.write.body}\n${cost}` },
  });
}
