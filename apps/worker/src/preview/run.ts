import type { Duplex } from 'node:stream';
import type { Inlet } from '@nightcrew/agents';
import { splice } from '@nightcrew/host';
import { type Failure, messageOf, type PreviewBrief, previewRefPrefix } from '@nightcrew/protocol';
import { type BaseRun, runBase } from '../base/run.ts';
import type { Spares } from '../base/spares.ts';
import type { WorkerContext } from '../context.ts';
import { findLocalFiles } from '../git/local-files.ts';
import { failureOf } from '../job-failure.ts';
import { Reporter } from './reporter.ts';
import { type Server, serve } from './serve.ts';

export interface PreviewContext
  extends Pick<WorkerContext, 'link' | 'logger' | 'filesDir' | 'env' | 'secrets' | 'sandboxSettings'> {
  spares: Pick<Spares, 'borrow'>;
}

/** Sees a preview through, until it fails or `stopping` aborts, which it also does when the controller lets go. */
export async function runPreview(worker: PreviewContext, id: string, stopping: AbortController): Promise<void> {
  const { link, logger } = worker;
  const { signal } = stopping;
  let app: Inlet | undefined;
  const brief = await new Promise<PreviewBrief>((resolve, reject) => {
    const stop = (): void => stopping.abort();
    signal.addEventListener('abort', () => reject(signal.reason));
    link.api.preview.subscribe(
      { id },
      {
        signal,
        onError: stop,
        onComplete: stop,
        onData(order) {
          if ('brief' in order) return resolve(order.brief);
          for (let opened = 0; app && opened < order.tunnels; opened++) join(link.tunnel(id, signal), app);
        },
      },
    );
  });
  const about = { repo: brief.base.repo.name, commit: brief.commit.slice(0, 7) };
  logger.info(about, 'Preview started');
  const reporter = new Reporter(
    (report) => link.api.previewed.mutate({ id, ...report }, { signal }),
    (error) => signal.aborted || logger.debug({ reason: messageOf(error) }, "Sending a preview's log failed"),
  );
  const onListening: Server['onListening'] = (inlet, listening) => {
    app = inlet;
    reporter.tell({ listening });
  };
  try {
    const failure = await checkOutAndServe(worker, id, brief, { signal, onListening, onLog: reporter.write }).catch(
      failureOf,
    );
    if (!signal.aborted) reporter.tell({ failure: failure?.message });
  } finally {
    await reporter.end();
    logger.info(about, 'Preview ended');
  }
}

async function checkOutAndServe(
  worker: PreviewContext,
  id: string,
  { base, commit, command }: PreviewBrief,
  { signal, onListening, onLog }: Pick<Server, 'onListening'> & Pick<BaseRun, 'signal' | 'onLog'>,
): Promise<Failure | null> {
  const localFiles = await findLocalFiles(worker.filesDir, base.repo.name);
  const { failure } = await worker.spares.borrow(base, (worktree) =>
    runBase({
      worker,
      base,
      source: worker.link.previewSource(id),
      change: {
        commit,
        refPrefix: previewRefPrefix(id),
        use: (runner, { note }) => serve(runner, { command, note, onListening }),
      },
      worktree,
      localFiles,
      signal,
      onLog,
    }),
  );
  return failure;
}

function join(tunnel: Duplex, app: Inlet): void {
  app.connect().then(
    (socket) => splice(tunnel, socket),
    // The controller then hears at once that there is no answer.
    () => tunnel.end().resume(),
  );
}
