import { projectOn } from '@nightcrew/forge';
import type { BoardDeps } from './deps.ts';
import type { ProjectCopy } from './source.ts';

/** Reads a Project whole, and only then drops the rows that have left it. */
export async function readProject({ forge }: BoardDeps, copy: ProjectCopy): Promise<void> {
  const api = projectOn(forge, copy.name);
  const readAt = performance.now();
  const about = await api.outline();
  const rows = await api.items(about);
  const kept = new Set(rows.map(({ nodeId }) => nodeId));
  await copy.save({ readAt, about, rows, gone: [...copy.rows.keys()].filter((id) => !kept.has(id)), whole: true });
}

export async function readProjectItem({ forge }: BoardDeps, copy: ProjectCopy, itemId: string): Promise<void> {
  const readAt = performance.now();
  const row = copy.about && (await projectOn(forge, copy.name).item(copy.about, itemId));
  if (row) await copy.save({ readAt, rows: [row] });
}
