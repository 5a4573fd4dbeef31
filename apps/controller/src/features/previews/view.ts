import { readItem } from '../../store/items.ts';
import type { Store } from '../../store/store.ts';
import { knownCommit, type Previews, refusalFor } from './previews.ts';

export interface PreviewView {
  /** Whether one can be started. */
  offered: boolean;
  /** The item's latest. */
  run: {
    state: 'starting' | 'ready' | 'stopped' | 'failed';
    /** Why it stopped or failed. */
    reason: string | null;
    commit: string;
    held: boolean;
    /** The item has gained a commit since. */
    outdated: boolean;
    /** The app listens on its worker's network, where nobody has to sign in. */
    exposed: boolean;
    worker: string;
    log: string;
  } | null;
}

export async function readPreviewView(ctx: Store, previews: Previews, itemId: number): Promise<PreviewView> {
  const row = await readItem(ctx.db, itemId);
  const offered = refusalFor(ctx, row) === null;
  const preview = previews.of(itemId);
  if (!preview) return { offered, run: null };
  const { plan, ending, listening, log } = preview;
  const { commit } = plan.brief;
  const ended = ending && (ending.failed ? 'failed' : 'stopped');
  return {
    offered,
    run: {
      state: ended ?? (listening ? 'ready' : 'starting'),
      reason: ending?.reason ?? null,
      commit,
      held: plan.held,
      outdated: ![null, plan.known, commit].includes(knownCommit(row)),
      exposed: listening?.exposed ?? false,
      worker: plan.worker.name,
      log,
    },
  };
}
