import { type ComponentType, type ReactNode, useEffect, useState } from 'react';

interface LazyPart<Props> {
  (props: Props): ReactNode;
  /** Starts the download before the part is first drawn. */
  preload(): void;
}

/**
 * A component whose code is downloaded when it is needed. React's `lazy` would hold it back for up to 300 ms after that.
 * `missing` shows if its file is out of reach: offline with no service worker, or gone after an upgrade.
 */
export function lazyPart<Props extends object>(
  download: () => Promise<ComponentType<Props>>,
  { waiting, missing }: { waiting?: ReactNode; missing?: ReactNode } = {},
): LazyPart<Props> {
  let loaded: ComponentType<Props> | undefined;
  const load = (): Promise<ComponentType<Props>> =>
    download().then(
      (component) => (loaded = component),
      () => () => missing,
    );
  // biome-ignore lint/correctness/noComponentHookFactories: each part is made once, as its module loads.
  function Part(props: Props): ReactNode {
    const [Component, setComponent] = useState(() => loaded);
    useEffect(() => {
      if (!Component) void load().then((component) => setComponent(() => component));
    }, [Component]);
    return Component ? <Component {...props} /> : waiting;
  }
  return Object.assign(Part, { preload: (): void => void load() });
}
