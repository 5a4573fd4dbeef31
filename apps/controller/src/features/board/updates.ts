import { isDeepStrictEqual } from 'node:util';
import type { BoardUpdate, Catalogue, Entry } from '@nightcrew/protocol';
import type { StatusDeps } from '../../runs/queue/status.ts';
import { type SharedView, viewOf } from '../../store/shared-view.ts';
import { composeBoard } from './compose.ts';
import type { BoardDeps } from './deps.ts';
import { settledEdits } from './edits/store.ts';
import { readFlowLabels } from './flow-labels.ts';
import { WorkReader } from './work.ts';

/** What has not changed is the same object as in the snapshot before, so two are compared at little cost. */
interface Snapshot {
  /** What `SharedView` tells snapshots apart by, as it cannot see into a map. */
  serial: number;
  catalogue: Catalogue;
  entries: Map<string, Entry>;
  settled: string[];
}

export type BoardView = SharedView<Snapshot>;

export function boardView(ctx: BoardDeps, status: StatusDeps): BoardView {
  const reader = new WorkReader(status);
  let last: { snapshot: Snapshot; inputs: unknown } | null = null;
  return viewOf(ctx, ['board', 'edits', 'state', 'queue', 'outbox', 'leases', 'fleet'], async () => {
    // An edit is read back before it is settled, so a board composed after this query shows its result.
    const settled = await settledEdits(ctx.db);
    const workByKey = await reader.read();
    const flowLabels = await readFlowLabels(ctx);
    const inputs = [ctx.sources.version, workByKey, flowLabels, settled];
    if (!last || !isDeepStrictEqual(inputs, last.inputs))
      last = { inputs, snapshot: nextSnapshot(last?.snapshot, composeBoard(ctx, workByKey, flowLabels), settled) };
    return last.snapshot;
  });
}

function nextSnapshot(
  before: Snapshot | undefined,
  { catalogue, entries }: ReturnType<typeof composeBoard>,
  settled: string[],
): Snapshot {
  const reused = <T>(old: T | undefined, fresh: T): T =>
    old && JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh;
  return {
    serial: (before?.serial ?? 0) + 1,
    catalogue: reused(before?.catalogue, catalogue),
    entries: new Map(entries.map((entry) => [entry.key, reused(before?.entries.get(entry.key), entry)])),
    settled,
  };
}

/** The whole board, then what changes. It is composed once for all who watch, and asks GitHub nothing. */
export async function* watchBoard(view: BoardView, signal?: AbortSignal): AsyncGenerator<BoardUpdate> {
  let sent: Snapshot | undefined;
  for await (const now of view.watch(signal)) {
    const update = {
      whole: !sent,
      catalogue: now.catalogue === sent?.catalogue ? null : now.catalogue,
      entries: [...now.entries.values()].filter((entry) => entry !== sent?.entries.get(entry.key)),
      removed: [...(sent?.entries.keys() ?? [])].filter((key) => !now.entries.has(key)),
      settled: now.settled.filter((id) => !sent?.settled.includes(id)),
    };
    sent = now;
    if (update.catalogue || update.entries.length + update.removed.length + update.settled.length > 0) yield update;
  }
}
