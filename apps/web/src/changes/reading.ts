import { QueryClient } from '@tanstack/react-query';

/** Apart from the page's cache, which is stored in the browser: code, and a held change's secrets, must not be. */
export const codeCache = new QueryClient({
  // The controller may be on this very machine, whatever the browser thinks of the network.
  defaultOptions: { queries: { networkMode: 'always', retry: false, staleTime: Number.POSITIVE_INFINITY } },
});
