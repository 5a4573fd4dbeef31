import { expect, onTestFinished } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';

export const blocker = (title, more) => ({ severity: 'blocking', title, body: `Evidence for ${title}.`, ...more });
export const reviewed = (...findings) => ({ outcome: 'reviewed', body: 'Read it all.', findings });
export const mergeCalls = ({ sim }) =>
  sim.requests.filter(({ method, path }) => method === 'PUT' && path.endsWith('/merge'));

/** The ids of the findings in a prompt. */
export const idsIn = ({ prompt }) => [...prompt.matchAll(/^id: (F\d+) /gm)].map(([, id]) => id);

/** A crew whose work `critic`, another vendor's puppet, reviews. */
export async function startGatedCrew({ repo, review, autopilot, slots = 2, ...options } = {}) {
  const agentsOf = ({ puppet }) =>
    Object.fromEntries(['puppet', 'critic', 'second'].map((name) => [name, puppet.agent(name)]));
  const crew = await startCrew({
    ...options,
    repo: {
      skipDesign: true,
      review: { agents: ['critic'], ...review },
      ...(autopilot && { autopilot: { enabled: true, checksGraceSeconds: 0, ...autopilot } }),
      ...repo,
    },
    config: (given) => ({ worker: { slots, agents: agentsOf(given) } }),
  });
  return Object.assign(crew, {
    stages: () => crew.runs.map(({ stage }) => stage),
    headOf: async (pull) => (await crew.owner.pull(REPO, pull)).head.sha,
    reviews: (pull) => crew.owner.list(`/repos/${REPO}/pulls/${pull}/reviews`),
    untilMerged: (pull) => eventually(async () => expect((await crew.owner.pull(REPO, pull)).merged).toBe(true)),
    /** Waits until `status` says that the pull request is held at the gate for this reason. */
    untilWaiting: (pull, words) =>
      eventually(async () => {
        const { gates } = await crew.status();
        expect(gates.find(({ pullRequest }) => pullRequest === pull)?.waitingFor).toContain(words);
      }),
  });
}

async function hasQueuedJob(owner, sha) {
  return (await owner.call('GET', `/repos/${REPO}/commits/${sha}/check-runs?status=queued`)).total_count > 0;
}

/** Plays CI: gives the head of each open pull request the check run that `judge` returns, if any, and so for a re-run. */
export function startCi({ owner }, judge = () => ({ conclusion: 'success' })) {
  const judged = new Set();
  const stopping = new AbortController();
  const running = (async () => {
    while (!stopping.signal.aborted) {
      for (const { number, head } of await owner.pulls(REPO)) {
        const isDue = !judged.has(head.sha) || (await hasQueuedJob(owner, head.sha));
        const run = isDue && (await judge({ number, sha: head.sha }));
        if (!run) continue;
        judged.add(head.sha);
        await owner.setCheckRun(REPO, head.sha, run);
      }
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  })();
  onTestFinished(() => {
    stopping.abort();
    return running;
  });
}
