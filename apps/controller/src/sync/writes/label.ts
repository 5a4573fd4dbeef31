import { ForgeError, type Issue } from '@nightcrew/forge';
import { sleep } from '@nightcrew/host';
import { sameName } from '@nightcrew/protocol';
import QuickLRU from 'quick-lru';
import type { WriteAttempt } from '../../outbox/forge-writes.ts';
import { lagMs } from '../../outbox/outbox.ts';
import { withItem } from '../../store/items.ts';
import { findSubject, updateSubject } from '../../store/lookup.ts';
import type { Row } from '../../store/schema.ts';
import type { Store } from '../../store/store.ts';
import { flowOf } from '../../workflow/labels.ts';
import { refresh } from '../ingest.ts';

class Superseded extends Error {}

type LabelAction = Row<'label_intents'>['kind'];

/** The labels in GitHub's reply to our last change of each subject, and when that came. */
const lastReplies = new QuickLRU<string, { labels: string[]; at: number }>({ maxSize: 1000 });
const subjectOf = ({ repo, write }: WriteAttempt<'label'>): string => `${repo.id} ${write.number}`;

/** Leaves one flow label on a subject, or none. */
export async function ensureLabel(ctx: Store, attempt: WriteAttempt<'label'>): Promise<void> {
  const { label: wanted } = attempt.write;
  // Reading first shows a person's newer label, which supersedes this write. After an unclear try, the events say
  // whether it landed; an intent that they leave unused stands for nothing.
  const issue = await readPastLag(ctx, attempt);
  if (attempt.isRepeat) await dropUnusedIntents(ctx, attempt, issue?.labels ?? []);
  if (!issue) return;
  const { labels } = ctx.config;
  try {
    // Old labels come off first. Were `pending/agent` still on when the new label shows, a person who asked again at
    // once would make no event, and then lose their label to us.
    const isWanted = (label: string): boolean => sameName(label, wanted ?? '');
    for (const label of issue.labels) {
      if (flowOf(label, labels) !== null && !isWanted(label)) await change(ctx, attempt, 'unlabeled', label);
    }
    if (wanted !== null && !issue.labels.some(isWanted) && !(await isOvertaken(ctx, attempt)))
      await change(ctx, attempt, 'labeled', wanted);
  } catch (error) {
    if (!(error instanceof Superseded)) throw error;
  }
}

/** A read that disagrees with what GitHub has only just replied may be the older of the two, so it is made again later. */
async function readPastLag(ctx: Store, attempt: WriteAttempt<'label'>): Promise<Issue | null> {
  const read = (): Promise<Issue | null> => refresh(ctx, attempt.repo, attempt.write.number, attempt.isRepeat);
  const flowLabels = (labels: string[]): string =>
    String(labels.filter((label) => flowOf(label, ctx.config.labels)).sort());
  const last = lastReplies.get(subjectOf(attempt));
  const doubtfulForMs = last ? last.at + lagMs(ctx) - performance.now() : 0;
  const issue = await read();
  if (!issue || !last || doubtfulForMs <= 0 || flowLabels(issue.labels) === flowLabels(last.labels)) return issue;
  await sleep(last.at + lagMs(ctx) - performance.now());
  return read();
}

async function change(ctx: Store, attempt: WriteAttempt<'label'>, kind: LabelAction, label: string): Promise<void> {
  const { repo, write } = attempt;
  let intent = 0;
  const declare = async (): Promise<void> => {
    intent = (await declareIntent(ctx, attempt, kind, label)).id;
  };
  const retract = (): Promise<unknown> => ctx.db.deleteFrom('label_intents').where('id', '=', intent).execute();
  const request =
    kind === 'labeled'
      ? repo.forge.issues.addLabel(write.number, label, declare)
      : repo.forge.issues.removeLabel(write.number, label, declare);
  const labels = await request.catch(async (error: unknown) => {
    if (error instanceof ForgeError && error.kind !== 'unclear') await retract();
    throw error;
  });
  if (labels === null) return void (await retract());
  lastReplies.set(subjectOf(attempt), { labels, at: performance.now() });
  await trackOwnChange(ctx, attempt, kind, label);
}

function declareIntent(
  ctx: Store,
  attempt: WriteAttempt<'label'>,
  kind: LabelAction,
  label: string,
): Promise<{ id: number }> {
  const { id, item, repo, write } = attempt;
  return withItem(ctx, item.id, async ({ db }) => {
    const row = await db.selectFrom('outbox').select('superseded').where('id', '=', id).executeTakeFirstOrThrow();
    if (row.superseded) throw new Superseded();
    const intent = { outbox_id: id, repo_id: repo.id, number: write.number, kind, label };
    return db.insertInto('label_intents').values(intent).returning('id').executeTakeFirstOrThrow();
  });
}

/** An issue's events can lag behind its labels, so an intent also stands when the labels show that it came true. */
async function dropUnusedIntents({ db }: Store, attempt: WriteAttempt<'label'>, labels: string[]): Promise<void> {
  const intents = await db.selectFrom('label_intents').selectAll().where('outbox_id', '=', attempt.id).execute();
  for (const { id, kind, label } of intents) {
    const cameTrue = labels.some((present) => sameName(present, label)) === (kind === 'labeled');
    if (!cameTrue) await db.deleteFrom('label_intents').where('id', '=', id).execute();
  }
}

/** Stores our own change, or the next write would take it for a person's and spend two requests on reading events. */
function trackOwnChange(ctx: Store, attempt: WriteAttempt<'label'>, kind: LabelAction, label: string): Promise<void> {
  const { item, repo, write } = attempt;
  return withItem(ctx, item.id, async (tx) => {
    const known = (await findSubject(tx.db, repo, write.number))?.labels ?? [];
    const others = known.filter((present) => !sameName(present, label));
    await updateSubject(tx, repo, write.number, { labels: kind === 'labeled' ? [...others, label] : others });
  });
}

/** A later write of ours is about to replace this label, so adding it would spend two writes for nothing. */
async function isOvertaken({ db }: Store, { id, item, write }: WriteAttempt<'label'>): Promise<boolean> {
  const later = await db
    .selectFrom('outbox')
    .select('write')
    .where('item_id', '=', item.id)
    .where('id', '>', id)
    .execute();
  return later.some((row) => row.write.kind === 'label' && row.write.number === write.number);
}
