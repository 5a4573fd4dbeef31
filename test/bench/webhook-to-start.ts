import { withCrew } from './crew.ts';
import { quantile } from './quantile.ts';

const WEBHOOKS = 20;
const LONGEST_PAUSE_MS = 2000;
/** A dozen jobs a minute take more than the default budget, and would time the wait for it. */
const GITHUB = { requestsPerMinute: 900 };

export function webhookToStart({ signal, progress }) {
  return withCrew(
    signal,
    async (crew) => {
      // The first job clones the repository, which a warm worker has done.
      await crew.runJob(await crew.openIssue(), crew.announce);
      const [whole, toFeed] = [[], []];
      for (let nth = 1; nth <= WEBHOOKS; nth++) {
        const issue = await crew.openIssue();
        await crew.sleep(Math.random() * LONGEST_PAUSE_MS);
        let sentAt = 0;
        const announce = (number) => {
          sentAt = Date.now();
          return crew.announce(number);
        };
        whole.push(await crew.runJob(issue, announce));
        toFeed.push(crew.polls().find(({ at }) => at >= sentAt).at - sentAt);
        progress(`webhook ${nth} of ${WEBHOOKS}: ${whole.at(-1).toFixed(0)} ms`);
      }
      return [
        { name: 'Webhook to agent start, median', value: quantile(whole, 0.5), unit: 'ms', atMost: 250 },
        { name: 'Webhook to agent start, p95', value: quantile(whole, 0.95), unit: 'ms' },
        { name: 'Webhook to reading the feed, median', value: quantile(toFeed, 0.5), unit: 'ms' },
      ];
    },
    async () => ({ github: GITHUB }),
  );
}
