import { type Check, ForgeError, type Pull, TryLater } from '@nightcrew/forge';
import { hasGate, type MergeConcern, UserError } from '@nightcrew/protocol';
import { itemAbout } from '../../../store/lookup.ts';
import { pullBeingMerged } from '../../../store/merge-planner.ts';
import type { Repo } from '../../../store/repos.ts';
import type { Store } from '../../../store/store.ts';
import { mergeOrEnqueue } from '../../../sync/writes/merge.ts';
import { passedCommit } from '../../../workflow/review/ledger.ts';
import type { BoardDeps } from '../deps.ts';
import type { Attempt } from './store.ts';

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
  const did = await mergeOrEnqueue(api, pull, edit.head, edit.method, lastLook).catch(async (error: unknown) => {
    // A merge can land although its answer was an error.
    const after = error instanceof ForgeError && !error.passing ? await api.pulls.get(number) : null;
    if (after?.state !== 'merged' || after.head !== edit.head) throw error;
  });
  return did === 'enqueue' ? "added to GitHub's merge queue." : null;
}

async function checkAfresh(ctx: BoardDeps, { edit, api, repo }: Attempt<'merge'>, pull: Pull): Promise<void> {
  const ahead = repo && (await pullBeingMerged(ctx, repo.id, pull.baseBranch));
  if (ahead) throw new TryLater(`Autopilot is merging #${ahead}`, TURN_MS);
  const concerns = concernsOf(await gateVerdictOn(ctx, repo, pull), await api.checks.on(pull.head, true));
  const news = concerns.find((concern) => !edit.despite.includes(concern));
  if (news) throw new UserError(`${NEWS[news]}, which you were not told. Look again before you merge`);
}

/** `none` when the repository has no review gate. */
export type GateVerdict = 'passed' | 'not-passed' | 'none';

export async function gateVerdictOn({ db }: Store, repo: Repo | null, pull: Pull): Promise<GateVerdict> {
  if (!repo || !hasGate(repo.config)) return 'none';
  const item = await itemAbout(db, repo, pull.number);
  const passed = item && passedCommit(item.state.ledger);
  return passed?.head === pull.head && passed.baseBranch === pull.baseBranch ? 'passed' : 'not-passed';
}

export function concernsOf(gate: GateVerdict, checks: Pick<Check, 'state'>[]): MergeConcern[] {
  const concerns: MergeConcern[] = gate === 'not-passed' ? ['review'] : [];
  if (checks.some(({ state }) => state === 'red')) concerns.push('checks-failing');
  if (checks.some(({ state }) => state === 'pending')) concerns.push('checks-pending');
  return concerns;
}
