import type { ReactNode } from 'react';
import { useSession } from '../api/session.ts';
import { lazyPart } from '../ui/lazy-part.tsx';

const Panel = lazyPart(async () => (await import('./preview-panel.tsx')).PreviewPanel);

/**
 * Starts and opens the item's app. It shows nothing where there is none to try, or to somebody who only views. `head` is
 * the pull request's commit as the page shows it.
 */
export function TryIt({ item, head }: { item: string; head?: string }): ReactNode {
  const { me } = useSession();
  return me.role === 'admin' && <Panel key={item} item={item} head={head} />;
}
