import type { Context } from '../store/store.ts';

/** GitHub can answer a read with what was true this long ago, whatever it has told us since. */
export function lagMs({ config }: Context): number {
  return config.github.lagSeconds * 1000;
}
