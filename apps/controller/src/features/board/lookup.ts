import type { Placement, ProjectOutline, RepoForge, Summary } from '@nightcrew/forge';
import { parseItemRef, type RepoSource, sameName, UsageError, UserError } from '@nightcrew/protocol';
import { knownRows } from './compose.ts';
import type { BoardDeps } from './deps.ts';
import type { RepoAbout } from './source.ts';
import { readProjectItem } from './sync-project.ts';
import { RepoSync } from './sync-repo.ts';

// What a write needs to know about the board's sources. Only `refreshEntry` asks GitHub.

/** A repository of the board, with its labels and its milestones' numbers. */
export interface FoundRepo extends RepoAbout {
  mode: RepoSource['mode'];
  api: RepoForge;
}

export interface FoundEntry extends Summary {
  nodeId: string;
  /** By the Project's name. */
  placements: Map<string, Placement>;
}

export function findRepo({ sources, forge }: BoardDeps, name: string): FoundRepo {
  const found = sources.repo(name);
  if (!found) throw new UsageError(`${name} is not on the board. Add it in Settings.`);
  const about = aboutOf(found.copy);
  return { ...about, mode: found.mode, api: forge.repo(about.name) };
}

/** With the ids of its fields and their options. */
export function findProject({ sources }: BoardDeps, name: string): ProjectOutline {
  const found = sources.project(name);
  if (!found) throw new UsageError(`Project ${name} is not on the board. Add it in Settings.`);
  return aboutOf(found);
}

export function findEntry(ctx: BoardDeps, key: string): FoundEntry {
  const row = [...knownRows(ctx).values()].find(({ summary }) => sameName(summary.key, key));
  if (!row) throw new UsageError(`${key} is not on the board.`);
  const placements = new Map<string, Placement>();
  for (const { name, rows } of ctx.sources.projects) {
    const placed = rows.get(row.nodeId);
    if (placed) placements.set(name, placed.placement);
  }
  return { ...row.summary, nodeId: row.nodeId, placements };
}

/**
 * Reads one entry again, or for the first time, and sends it to every browser. `added` names a Project item that was
 * made for it just now.
 */
export async function refreshEntry(
  ctx: BoardDeps,
  key: string,
  added?: { project: string; itemId: string },
): Promise<void> {
  const { repo, number } = parseItemRef(key);
  const shown = ctx.sources.repo(repo ?? '');
  if (shown && shown.mode !== 'project') await new RepoSync(ctx, shown.copy).readOne(number);
  for (const copy of ctx.sources.projects) {
    const known = [...copy.rows.values()].find(({ summary }) => sameName(summary.key, key))?.placement;
    const itemId = (added && sameName(added.project, copy.name) ? added : known)?.itemId;
    if (itemId) await readProjectItem(ctx, copy, itemId);
  }
}

function aboutOf<About>({
  name,
  about,
  problem,
}: {
  name: string;
  about: About | null;
  problem: string | null;
}): About {
  if (!about) throw new UserError(`${name} has not been read yet. ${problem ?? 'Try again in a moment.'}`);
  return about;
}
