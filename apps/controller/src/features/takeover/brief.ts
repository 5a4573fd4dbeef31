import { type Brief, type TakeoverBrief, takeoverRefPrefix } from '@nightcrew/protocol';
import { commitsFor, shareCommits } from '../../runs/brief.ts';
import { jobSettings } from '../../runs/job-settings.ts';
import { itemName, readItem } from '../../store/items.ts';
import type { Repo } from '../../store/repos.ts';
import type { Store } from '../../store/store.ts';
import type { Takeover } from '../../store/takeovers.ts';
import { fetchTips, type Tips } from '../../sync/branch.ts';
import { isFinished } from '../../workflow/item.ts';

export async function briefFor(ctx: Store, { id, item_id, holds, agent }: Takeover): Promise<TakeoverBrief> {
  const row = await readItem(ctx.db, item_id);
  const { state } = row;
  const repo = ctx.repos.of(row);
  const tips = await fetchTips(repo, state, 'all');
  const commits =
    isFinished(state) && state.pull
      ? await finalCommits(repo, state.pull.number, tips)
      : commitsFor(row, tips, 'build');
  await shareCommits(repo, takeoverRefPrefix(id), commits);
  const checkout = {
    repo: { id: repo.id, name: repo.name },
    number: row.number,
    branch: state.branch,
    baseBranch: tips.baseBranch,
    access: 'write',
    trusted: !state.pull?.fork,
    commits,
    keepWorktreeFromLease: id,
    author: jobSettings(ctx, repo).author,
    commitMessage: `Take over #${row.number}`,
  } as const;
  return { id, itemId: item_id, item: itemName(ctx, row), holds, agent, setup: repo.config.setup ?? null, checkout };
}

/** The pull request as it ended. GitHub keeps its head after a squash, and after its branch is deleted. */
async function finalCommits({ mirror }: Repo, pull: number, { base }: Tips): Promise<Brief['commits']> {
  const head = await mirror.fetchPull(pull);
  return { base, published: head, start: head, checkpoint: null, merge: [] };
}
