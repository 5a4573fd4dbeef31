import { type Loop, startLoop } from '@nightcrew/host';
import { messageOf } from '@nightcrew/protocol';
import { pruneRefs } from '../../runs/refs.ts';
import type { Store } from '../../store/store.ts';

const TIDY_EVERY_MS = 10 * 60_000;

/** Keeps each mirror warm, so that the first job waits for no clone, and free of refs that nothing needs. */
export function startTidying(ctx: Store): Loop {
  return startLoop(
    async () => {
      for (const repo of ctx.repos.watched) {
        const tidied = repo.mirror.update().then(() => pruneRefs(ctx, repo));
        await tidied.catch((error: unknown) =>
          ctx.log.debug({ repo: repo.name, reason: messageOf(error) }, 'mirror not updated'),
        );
      }
      return TIDY_EVERY_MS;
    },
    (error) => ctx.log.error({ reason: messageOf(error) }, 'tidying failed'),
  );
}
