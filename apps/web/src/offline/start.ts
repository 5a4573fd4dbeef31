import { navigate } from 'wouter/use-browser-location';
import { leaveWithOtherTabs } from './device.ts';
import { keepCacheStored, restoreCache } from './stored-cache.ts';

/** Installing downloads all of the page's code, which must not slow what was asked for. */
const INSTALL_AFTER_MS = 2000;

/** Resolves when what was stored is back in the cache. A browser that refuses storage still gets the live page. */
export async function startOffline(): Promise<void> {
  leaveWithOtherTabs();
  // Browsers offer service workers only over HTTPS and on localhost.
  setTimeout(() => navigator.serviceWorker?.register('/sw.js').catch(console.warn), INSTALL_AFTER_MS);
  navigator.serviceWorker?.addEventListener('message', ({ data }) => navigate(data.open));
  await restoreCache().catch(console.warn);
  keepCacheStored();
}
