import { ForgeError, projectOn, withPageMarker } from '@nightcrew/forge';
import { type Edit, formatItem, UserError } from '@nightcrew/protocol';
import { flowOf } from '../../../workflow/labels.ts';
import type { BoardDeps } from '../deps.ts';
import { findProject, nodeIdOf, refreshEntry } from '../lookup.ts';
import { refuseIfCalledOff } from './call-off.ts';
import { changeLabels, sendFlow } from './labels.ts';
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
  flow: sendFlow,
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
async function sendNewIssue(ctx: BoardDeps, attempt: Attempt<'create'>): Promise<void> {
  const { row, edit } = attempt;
  const number = row.created ? Number(row.created.split('#')[1]) : await create(ctx, attempt);
  if (edit.labels.length > 0) await changeLabels(ctx, { ...attempt, number }, () => ({ add: edit.labels, remove: [] }));
}

async function create(ctx: BoardDeps, attempt: Attempt<'create'>): Promise<number> {
  const { row, edit, isRepeat, api, account } = attempt;
  const since = new Date(row.at.getTime() - CLOCK_SLACK_MS);
  const earlier = isRepeat ? await api.issues.listBy(account.login, since) : [];
  const found = earlier.find(wasPostedBy(attempt));
  if (!found) await refuseIfCalledOff(ctx, row);
  const { number } =
    found ?? (await api.issues.create({ title: edit.title, body: withPageMarker(edit.body, row.nonce), labels: [] }));
  const created = formatItem(row.key, number);
  await ctx.db.updateTable('edits').set({ created }).where('id', '=', row.id).execute();
  return number;
}
