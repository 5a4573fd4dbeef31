import { lazy, type ReactNode, Suspense } from 'react';
import { useSession } from '../api/session.ts';

const Panel = lazy(() =>
  import('./preview-panel.tsx').then(
    ({ PreviewPanel }) => ({ default: PreviewPanel }),
    () => ({ default: (): ReactNode => null }),
  ),
);

/**
 * Starts and opens the item's app. It shows nothing where there is none to try, or to somebody who only views. `head` is
 * the pull request's commit as the page shows it.
 */
export function TryIt({ item, head }: { item: string; head?: string }): ReactNode {
  const { me } = useSession();
  return <Suspense>{me.role === 'admin' && <Panel key={item} item={item} head={head} />}</Suspense>;
}
