import { ForgeError, type Pull, TryLater } from '@nightcrew/forge';
import { type MergeConcern, UserError } from '@nightcrew/protocol';
import { pullBeingMerged } from '../../../store/merge-planner.ts';
import type { BoardDeps } from '../deps.ts';
import type { Attempt } from './attempt.ts';
import { concernsOf, gateVerdictOn } from './concerns.ts';

const NEWS: Record<MergeConcern, string> = {
  review: 'The review gate has not passed this commit',
  'checks-failing': 'A check has failed',
  'checks-pending': 'A check has not finished',
};
const TURN_MS = 1000;

/** Merges the commit that the person was shown, unless something has come up that they were not warned of. */
export async function sendMerge(ctx: BoardDeps, attempt: Attempt<'merge'>): Promise<string | null> {
  const { edit, api, number } = attempt;
  const pull = await api.pulls.get(number);
  if (pull?.state === 'merged' && pull.head === edit.head) return null;
  if (pull?.state !== 'open') throw new UserError(`It is ${pull?.state ?? 'not a pull request'}`);
  if (pull.head !== edit.head) {
    throw new UserError(`The branch has moved on to ${pull.head.slice(0, 7)}. Read what is new, and merge again`);
  }
  if (pull.baseBranch !== edit.base) {
    throw new UserError(`It now goes into ${pull.baseBranch}, not ${edit.base}. Look again before you merge`);
  }
  // Writes take turns, so no merge of autopilot's can come between this look and the call.
  const lastLook = (): Promise<void> => checkAfresh(ctx, attempt, pull);
  const queue = await api.mergeQueue?.state(number);
  if (queue?.enabled) {
    if (!queue.queued) await api.mergeQueue?.enqueue(pull, edit.head, lastLook);
    return "added to GitHub's merge queue.";
  }
  await api.merging.merge(number, edit.head, edit.method, lastLook).catch(async (error: unknown) => {
    // A merge can land although its answer was an error.
    const after = error instanceof ForgeError && !error.passing ? await api.pulls.get(number) : null;
    if (after?.state !== 'merged' || after.head !== edit.head) throw error;
  });
  return null;
}

async function checkAfresh(ctx: BoardDeps, { edit, api, repo }: Attempt<'merge'>, pull: Pull): Promise<void> {
  const ahead = repo && (await pullBeingMerged(ctx, repo.id, pull.baseBranch));
  if (ahead) throw new TryLater(`Autopilot is merging #${ahead}`, TURN_MS);
  const concerns = concernsOf(await gateVerdictOn(ctx, repo, pull), await api.checks.on(pull.head));
  const news = concerns.find((concern) => !edit.despite.includes(concern));
  if (news) throw new UserError(`${NEWS[news]}, which you were not told. Look again before you merge`);
}
