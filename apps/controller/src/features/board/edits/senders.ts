import { ForgeError, projectOn, withPageMarker } from '@nightcrew/forge';
import { type Edit, formatItem, sameName, UserError } from '@nightcrew/protocol';
import { isOurAccount } from '../../../store/repos.ts';
import { refresh } from '../../../sync/ingest.ts';
import { flowOf } from '../../../workflow/labels.ts';
import type { BoardDeps } from '../deps.ts';
import { findProject, nodeIdOf, refreshEntry } from '../lookup.ts';
import { sendMerge } from './merge.ts';
import { postOnce, wasPostedBy } from './posts.ts';
import { postReview } from './review.ts';
import type { Attempt } from './store.ts';

/** Makes one edit, safely however often it is called. Returns a note if it did not go quite as asked. */
export type EditSender<Kind extends Edit['kind']> = (
  ctx: BoardDeps,
  attempt: Attempt<Kind>,
) => Promise<string | null> | Promise<void>;

export const SENDERS: { [Kind in Edit['kind']]: EditSender<Kind> } = {
  // These set a value, so making one twice does no harm.
  title: (_ctx, { api, number, edit }) => api.editing.setTitle(number, edit.title),
  state: (_ctx, { api, number, edit }) => api.editing.setState(number, edit.state),
  milestone: (_ctx, { api, number, edit }) => api.editing.setMilestone(number, edit.value),
  status: sendProjectField,
  iteration: sendProjectField,
  async assignees(_ctx, { api, number, edit }) {
    if (edit.add.length > 0) await api.editing.assign(number, edit.add);
    if (edit.remove.length > 0) await api.editing.unassign(number, edit.remove);
  },

  labels: (ctx, attempt) => changeLabels(ctx, attempt, () => attempt.edit),
  flow(ctx, attempt) {
    const [{ label }, { labels }] = [attempt.edit, ctx.config];
    if (label !== null && flowOf(label, labels) === null) throw new UserError(`${label} is not a flow label`);
    return changeLabels(ctx, attempt, (present) => ({
      add: label === null ? [] : [label],
      remove: present.filter((other) => flowOf(other, labels) !== null && !sameName(other, label ?? '')),
    }));
  },
  comment: (_ctx, attempt) => postOnce(attempt, attempt.edit.body),
  create: sendNewIssue,
  review: sendReview,
  merge: sendMerge,
};

async function sendProjectField(ctx: BoardDeps, attempt: Attempt<'status'> | Attempt<'iteration'>): Promise<void> {
  const { row, edit, api } = attempt;
  const { kind, project: name, value } = edit;
  const project = findProject(ctx, name);
  const field = project[kind];
  if (!field) throw new UserError(`Project ${name} has no ${kind} field`);
  const id = field.options.find((option) => ('name' in option ? option.name : option.title) === value)?.id;
  if (value !== null && !id) throw new UserError(`Project ${name} has no ${kind} called ${value}`);

  const nodeId = nodeIdOf(ctx, row.key);
  const known = ctx.sources.project(name)?.rows.get(nodeId)?.placement.itemId;
  if (!known && !id) return;
  const itemId = known ?? (await projectOn(api, name).add(project, nodeId));
  await projectOn(api, name).set(project, itemId, kind, id ?? null);
  if (!known) await refreshEntry(ctx, row.key, { project: name, itemId });
}

// A label from the page is written with no intent, so the workflow meets it among GitHub's events, once, as it does any
// person's. attribution.ts then says whose it was.

type LabelDiff = { add: string[]; remove: string[] };

async function changeLabels(
  ctx: BoardDeps,
  { row, api, account, repo, number }: Omit<Attempt<'labels'>, 'edit'>,
  diffFrom: (present: string[]) => LabelDiff,
): Promise<void> {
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
  if (landed) return;
  await ctx.db.updateTable('edits').set({ after_event: after }).where('id', '=', row.id).execute();

  // Labels are added last, in one request, so that no removal can take off a label that the workflow sets in response.
  for (const label of remove.filter(isPresent)) await api.issues.removeLabel(number, label);
  const missing = add.filter((label) => !isPresent(label));
  if (missing.length > 0) await api.editing.addLabels(number, missing);
}

/** Allows for the difference between our clock and GitHub's when a repeat looks for an earlier try. */
const CLOCK_SLACK_MS = 24 * 60 * 60_000;

async function sendReview(ctx: BoardDeps, attempt: Attempt<'review'>): Promise<string | null> {
  const { label } = attempt.edit;
  if (flowOf(label, ctx.config.labels) !== 'agent') throw new UserError(`${label} does not ask for work`);
  await postReview(ctx, attempt);
  try {
    await SENDERS.flow(ctx, { ...attempt, edit: { kind: 'flow', label } });
    return null;
  } catch (error) {
    // The review exists. Calling that a refusal would invite a second one.
    if (!(error instanceof UserError || (error instanceof ForgeError && !error.passing))) throw error;
    return `the review was posted, but no revision was started. ${error.message}`;
  }
}

/** Labels are added once the issue's number is stored, so that a request label can be traced to this person. */
async function sendNewIssue(ctx: BoardDeps, attempt: Attempt<'create'>): Promise<string | null> {
  const { row, edit } = attempt;
  const number = row.created ? Number(row.created.split('#')[1]) : await create(ctx, attempt);
  if (edit.labels.length === 0) return null;
  try {
    await changeLabels(ctx, { ...attempt, number }, () => ({ add: edit.labels, remove: [] }));
    return null;
  } catch (error) {
    // The issue exists. Calling that a refusal would invite a second one.
    if (error instanceof ForgeError && !error.passing) return `created, but without its labels. ${error.message}`;
    throw error;
  }
}

async function create(ctx: BoardDeps, attempt: Attempt<'create'>): Promise<number> {
  const { row, edit, isRepeat, api, account } = attempt;
  const since = new Date(row.at.getTime() - CLOCK_SLACK_MS);
  const earlier = isRepeat ? await api.issues.listBy(account.login, since) : [];
  const { number } =
    earlier.find(wasPostedBy(attempt)) ??
    (await api.issues.create({ title: edit.title, body: withPageMarker(edit.body, row.nonce), labels: [] }));
  const created = formatItem(row.key, number);
  await ctx.db.updateTable('edits').set({ created }).where('id', '=', row.id).execute();
  return number;
}
