import { sameName, UserError } from '@nightcrew/protocol';
import { isOurAccount } from '../../../store/repos.ts';
import { refresh } from '../../../sync/ingest.ts';
import { flowOf } from '../../../workflow/labels.ts';
import type { BoardDeps } from '../deps.ts';
import type { Attempt } from './attempt.ts';

// A label from the page is written with no intent, so the workflow meets it among GitHub's events, once, as it does any
// person's. attribution.ts then says whose it was.

type LabelAttempt = Omit<Attempt<'labels'>, 'edit'>;
type LabelDiff = { add: string[]; remove: string[] };

export function sendLabels(ctx: BoardDeps, attempt: Attempt<'labels'>): Promise<null> {
  return changeLabels(ctx, attempt, () => attempt.edit);
}

export function sendFlow(ctx: BoardDeps, attempt: Attempt<'flow'>): Promise<null> {
  const { label } = attempt.edit;
  const { labels } = ctx.config;
  if (label !== null && flowOf(label, labels) === null) throw new UserError(`${label} is not a flow label`);
  return changeLabels(ctx, attempt, (present) => ({
    add: label === null ? [] : [label],
    remove: present.filter((other) => flowOf(other, labels) !== null && !sameName(other, label ?? '')),
  }));
}

export async function changeLabels(
  ctx: BoardDeps,
  { row, api, account, repo, number }: LabelAttempt,
  diffFrom: (present: string[]) => LabelDiff,
): Promise<null> {
  // What happened before is taken in first, so that a label which this removes has had its effect.
  const issue = await (repo ? refresh(ctx, repo, number) : api.issues.get(number));
  if (!issue) throw new UserError('It has been deleted or moved');
  const { add, remove } = diffFrom(issue.labels);
  const isPresent = (label: string): boolean => issue.labels.some((other) => sameName(label, other));

  const events = repo ? await api.issues.eventsOf(number) : [];
  const after = row.after_event ?? events.at(-1)?.id ?? 0;
  // The workflow may have acted on an earlier try's label, and replaced it. Adding it again would ask for the work twice.
  const landed = events.some(
    ({ id, kind, actor, label }) =>
      id > after &&
      kind === 'labeled' &&
      isOurAccount({ account }, actor) &&
      add.some((wanted) => sameName(wanted, label ?? '')),
  );
  if (landed) return null;
  await ctx.db.updateTable('edits').set({ after_event: after }).where('id', '=', row.id).execute();

  // Labels are added last, in one request, so that no removal can take off a label that the workflow sets in response.
  for (const label of remove.filter(isPresent)) await api.issues.removeLabel(number, label);
  const missing = add.filter((label) => !isPresent(label));
  if (missing.length > 0) await api.editing.addLabels(number, missing);
  return null;
}
