import { lazyPart } from '../ui/lazy-part.tsx';
import { Loading, Notice } from '../ui/parts.tsx';

export const GraphView = lazyPart(async () => (await import('./graph-view.tsx')).default, {
  waiting: <Loading />,
  missing: <Notice title="The graph could not be loaded">Reload the page when the controller is answering.</Notice>,
});
