import './preview.css';
import { type ReactNode, useCallback, useLayoutEffect, useRef } from 'react';
import type { Api } from '../api/client.ts';
import { type Subscribe, useLive } from '../api/live.ts';
import type { PreviewView } from '../api/types.ts';
import { Action } from '../ui/action.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, type Look, Section } from '../ui/parts.tsx';

type Run = NonNullable<PreviewView['run']>;

const LOOKS: Record<Run['state'], Look> = {
  starting: { label: 'Starting', icon: 'clock', tone: 'lit' },
  ready: { label: 'Running', icon: 'play', tone: 'good' },
  stopped: { label: 'Stopped', icon: 'stop', tone: 'plain' },
  failed: { label: 'Failed', icon: 'warning', tone: 'bad' },
};
const NEAR_END_PX = 40;

export function PreviewPanel({ item, head }: { item: string; head: string | undefined }): ReactNode {
  const watch = useCallback<Subscribe<PreviewView>>(
    (api, observer) => api.previews.watch.subscribe({ item }, observer),
    [item],
  );
  const { data: view } = useLive(`preview ${item}`, watch);
  if (!view?.offered) return null;
  // The workflow is not told of every push by a person, but the page reads the pull request itself.
  const isBehind = ({ held, commit }: Run): boolean => !held && head !== undefined && head !== commit;
  const run = view.run && { ...view.run, outdated: view.run.outdated || isBehind(view.run) };
  const start = (api: Api): Promise<null> => api.previews.start.mutate({ item }).then(() => null);
  const stop = (api: Api): Promise<null> => api.previews.stop.mutate({ item }).then(() => null);
  const isLive = run?.state === 'starting' || run?.state === 'ready';
  return (
    <Section title="Preview">
      <div className="card padded preview-card">
        <div className="preview-head">
          <p role="status">
            {run ? (
              <Standing run={run} />
            ) : (
              <span className="quiet">Run this change on a worker, and use it here.</span>
            )}
          </p>
          <div className="actions">
            {/* One button, so that it keeps the focus. */}
            <Action
              {...(isLive
                ? { label: 'Stop', subject: 'the preview', run: stop }
                : { label: startLabel(run), icon: 'play', run: start })}
            />
            {isLive && run.outdated && <Action label={startLabel(run)} icon="play" run={start} />}
            {run?.state === 'ready' && (
              <a
                className="preview-open"
                href={`/preview?${new URLSearchParams({ item })}`}
                target="_blank"
                rel="noopener"
              >
                Open the app
                <Icon name="out" />
              </a>
            )}
          </div>
        </div>
        {run && <Particulars run={run} isLive={isLive} />}
      </div>
    </Section>
  );
}

function startLabel(run: Run | null): string {
  if (run?.outdated) return 'Try the new commit';
  return run?.state === 'failed' ? 'Try again' : 'Try it';
}

function Standing({ run: { state, commit, held, worker } }: { run: Run }): ReactNode {
  return (
    <>
      <Badge {...LOOKS[state]} />{' '}
      <span className="quiet">
        <code>{commit.slice(0, 7)}</code>
        {held && ', not published,'} on {worker}
      </span>
    </>
  );
}

function Particulars({ run, isLive }: { run: Run; isLive: boolean }): ReactNode {
  const { state, reason, outdated, exposed, worker, log } = run;
  return (
    <>
      {reason && <p className={state === 'failed' ? 'preview-failure' : 'quiet'}>{reason}</p>}
      {isLive && outdated && <p className="caution">What is running is not the commit that this page shows.</p>}
      {isLive && exposed && (
        <p className="caution">
          The app listens on every address of {worker}, where others can reach it without signing in. Have the preview
          command listen on <code>$HOST</code>.
        </p>
      )}
      {log && (
        <details open={state === 'starting' || state === 'failed'}>
          <summary>Log</summary>
          <Log text={log} />
        </details>
      )}
    </>
  );
}

/** Follows the end until the reader scrolls up. */
function Log({ text }: { text: string }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (box.current && following.current) box.current.scrollTop = box.current.scrollHeight;
  });
  return (
    <div
      ref={box}
      className="preview-log"
      role="log"
      aria-live="off"
      aria-label="Output of the preview"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, clientHeight, scrollTop } }) => {
        following.current = scrollHeight - clientHeight - scrollTop < NEAR_END_PX;
      }}
    >
      <pre>{text}</pre>
    </div>
  );
}
