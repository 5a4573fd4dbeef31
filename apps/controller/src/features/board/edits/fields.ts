import { projectOn } from '@nightcrew/forge';
import { UserError } from '@nightcrew/protocol';
import type { BoardDeps } from '../deps.ts';
import { findEntry, findProject, refreshEntry } from '../lookup.ts';
import type { Attempt } from './attempt.ts';

// Each of these sets a value, so making it twice does no harm.

export async function sendTitle(_ctx: BoardDeps, { edit, api, number }: Attempt<'title'>): Promise<null> {
  await api.editing.setTitle(number, edit.title);
  return null;
}

export async function sendState(_ctx: BoardDeps, { edit, api, number }: Attempt<'state'>): Promise<null> {
  await api.editing.setState(number, edit.state);
  return null;
}

export async function sendMilestone(_ctx: BoardDeps, { edit, api, number }: Attempt<'milestone'>): Promise<null> {
  await api.editing.setMilestone(number, edit.value);
  return null;
}

export async function sendAssignees(_ctx: BoardDeps, { edit, api, number }: Attempt<'assignees'>): Promise<null> {
  if (edit.add.length > 0) await api.editing.assign(number, edit.add);
  if (edit.remove.length > 0) await api.editing.unassign(number, edit.remove);
  return null;
}

export async function sendProjectField(
  ctx: BoardDeps,
  attempt: Attempt<'status'> | Attempt<'iteration'>,
): Promise<null> {
  const { row, edit, api } = attempt;
  const { kind, project: name, value } = edit;
  const project = findProject(ctx, name);
  const field = project[kind];
  if (!field) throw new UserError(`Project ${name} has no ${kind} field`);
  const id = field.options.find((option) => ('name' in option ? option.name : option.title) === value)?.id;
  if (value !== null && !id) throw new UserError(`Project ${name} has no ${kind} called ${value}`);

  const { nodeId, placements } = findEntry(ctx, row.key);
  const known = placements.get(name)?.itemId;
  if (!known && !id) return null;
  const itemId = known ?? (await projectOn(api, name).add(project, nodeId));
  await projectOn(api, name).set(project, itemId, kind, id ?? null);
  if (!known) await refreshEntry(ctx, row.key, { project: name, itemId });
  return null;
}
