import type { Brief } from '@nightcrew/protocol';
import { readItem } from '../store/items.ts';
import type { LeasedJob } from '../store/leases.ts';
import type { Store } from '../store/store.ts';

/** The agent runs in an empty repository. The files are only quoted to it, so none can be a link or pass for its settings. */
export async function checkoutBrief({ db, repos, config }: Store, { job }: LeasedJob): Promise<Brief> {
  const { id, name, mirror } = repos.get(job.repo_id);
  const baseBranch = 'main';
  const empty = await mirror.emptyBranch(baseBranch);
  return {
    repo: { id, name },
    number: (await readItem(db, job.item_id)).number,
    branch: baseBranch,
    baseBranch,
    access: 'review',
    trusted: false,
    commits: { base: empty, published: empty, start: empty, checkpoint: null, merge: [] },
    keepWorktreeFromLease: 0,
    conversationFromLease: null,
    prompt: job.note ?? '',
    model: null,
    setup: null,
    check: null,
    checkRounds: 0,
    author: { name: 'Nightcrew', email: '' },
    commitMessage: '',
    timeoutMs: config.jobs.timeoutMinutes * 60_000,
    silenceMs: config.jobs.silenceMinutes * 60_000,
    checkpointMs: config.fleet.checkpointSeconds * 1000,
  };
}
