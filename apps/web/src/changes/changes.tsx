import { lazy, type ReactNode, Suspense } from 'react';
import { useSession } from '../api/session.ts';

/** Its file is out of reach when offline with no service worker, or gone after an upgrade. */
const ChangesView = lazy(() => import('./changes-view.tsx').catch(() => ({ default: Missing })));

/** The files, commits and diff of an issue's or a pull request's change. It is nothing while there is none. */
export function Changes({ entryKey }: { entryKey: string }): ReactNode {
  const { me } = useSession();
  if (me.role !== 'admin') return null;
  return (
    <Suspense>
      <ChangesView key={entryKey} entryKey={entryKey} />
    </Suspense>
  );
}

function Missing(): ReactNode {
  return <p className="caution">Changes cannot be shown. Reload the page when the controller is answering.</p>;
}
