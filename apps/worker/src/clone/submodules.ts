import type { Brief, Failure } from '@nightcrew/protocol';
import { gitlinks } from '../git/changes.ts';
import type { Checkout } from '../git/checkout.ts';
import { declaredSubmodules, fetchSubmodules, hasSubmodules } from '../git/submodules.ts';
import type { Runner } from '../runner.ts';
import { PINNED_REFS, submoduleWork } from './submodule-work.ts';

const UPDATE = `
IFS='
'; set -f
git --literal-pathspecs submodule update --quiet --init --recursive -- $NIGHTCREW_SUBMODULES &&
git --literal-pathspecs submodule foreach --quiet --recursive 'git update-ref "${PINNED_REFS}$sha1" "$sha1" || :'`;

/** Checks the submodules out in the job's clone, from the worker's copies. Null means that all is well. */
export async function cloneSubmodules(
  checkout: Checkout,
  runner: Runner,
  { repo, trusted }: Pick<Brief, 'repo' | 'trusted'>,
): Promise<Failure | null> {
  // A fork could name any repository that this machine can read.
  if (!trusted || !hasSubmodules(checkout)) return null;
  const declared = await declaredSubmodules(checkout);
  const all = (await gitlinks(checkout.git)).filter(({ path }) => declared.has(path));
  // Updating would move one away from what an earlier run did in it.
  const workedIn = (await submoduleWork(checkout, all)).filter(({ kind }) => kind !== 'edited');
  const links = all.filter((link) => !workedIn.some(({ path }) => `${path}/`.startsWith(`${link.path}/`)));
  if (links.length === 0) return null;
  const { workerEnv: env, supervision } = runner;
  const fetched = await fetchSubmodules(checkout, links, repo.cloneUrl, { env, signal: supervision.signal });
  if (!Array.isArray(fetched)) return fetched;
  const settings = [
    ['protocol.file.allow', 'always'],
    ...fetched.map(({ url, copy }) => [`url.${copy}.insteadOf`, url]),
  ];
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return runner.run({
    kind: 'setup',
    subject: '`git submodule update`',
    command: UPDATE,
    env: {
      ...Object.fromEntries(variables),
      GIT_CONFIG_COUNT: String(settings.length),
      NIGHTCREW_SUBMODULES: links.map(({ path }) => path).join('\n'),
    },
  });
}
