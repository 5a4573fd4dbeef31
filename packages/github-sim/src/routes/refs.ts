import { z } from 'zod';
import { askGit, bareGit, isAncestor } from '../git/bare.ts';
import { refusalOf } from '../git/push-policy.ts';
import type { RefUpdate } from '../git/rule-violations.ts';
import { noticePush } from '../model/pushes.ts';
import { allow, parse, type RepoCall, type RepoRoutes, signedIn } from '../server/call.ts';
import { created, found, NO_CONTENT, ok, Refusal } from '../server/reply.ts';
import { refView } from '../views/git.ts';
import { commitNamed, insistNotEmpty } from './commits.ts';

/** Changes a ref under the same rules as a push. */
export async function updateRef(call: RepoCall, update: RefUpdate, refusedWith: 409 | 422): Promise<void> {
  const { world, repo } = call;
  const { ref, to } = update;
  const viewer = signedIn(call);
  const reason = ref.startsWith('refs/pull/')
    ? 'refs/pull/* is read-only.'
    : await refusalOf(world, viewer, repo, update);
  if (reason) throw new Refusal(refusedWith, reason);
  const updated = await askGit(repo, to ? ['update-ref', ref, to] : ['update-ref', '-d', ref]);
  if (updated === undefined) throw new Refusal(422, `${ref} is not a valid ref name.`);
  await noticePush({ world, actor: viewer.user }, repo);
}

function readRef({ repo }: RepoCall, ref: string): Promise<string | undefined> {
  return askGit(repo, ['show-ref', '--verify', '--hash', ref]);
}

async function existingRef(call: RepoCall): Promise<{ ref: string; from: string }> {
  allow(call, 'write', 404);
  const ref = `refs/${call.param('ref')}`;
  const from = await readRef(call, ref);
  if (!from) throw new Refusal(422, 'Reference does not exist');
  return { ref, from };
}

export const refRoutes: RepoRoutes = {
  'GET /git/ref/{ref}': async (call) => {
    insistNotEmpty(call);
    const ref = `refs/${call.param('ref')}`;
    const view = refView(call.site, call.repo, ref, found(await readRef(call, ref)));
    return { ...ok(view), headers: { 'x-poll-interval': '300' } };
  },

  'GET /git/matching-refs/{ref}': async (call) => {
    const listing = await bareGit(call.repo, ['for-each-ref', '--format=%(refname) %(objectname)']);
    const lines = listing.split('\n').filter((line) => line.startsWith(`refs/${call.param('ref')}`));
    return ok(lines.map((line) => refView(call.site, call.repo, ...(line.split(' ') as [string, string]))));
  },

  'POST /git/refs': async (call) => {
    allow(call, 'write', 404);
    const { ref, sha } = parse(
      call.json,
      'Reference',
      z.object({ ref: z.string().regex(/^refs\/.+\/./), sha: z.string() }),
    );
    if (await readRef(call, ref)) throw new Refusal(422, 'Reference already exists');
    const to = await commitNamed(call, sha);
    await updateRef(call, { ref, to }, 422);
    return created(refView(call.site, call.repo, ref, to));
  },

  'PATCH /git/refs/{ref}': async (call) => {
    const { ref, from } = await existingRef(call);
    const { sha, force } = parse(call.json, 'Reference', z.object({ sha: z.string(), force: z.boolean().optional() }));
    const to = await commitNamed(call, sha);
    if (!force && !(await isAncestor(call.repo, from, to))) throw new Refusal(422, 'Update is not a fast forward');
    await updateRef(call, { ref, from, to }, 422);
    return ok(refView(call.site, call.repo, ref, to));
  },

  'DELETE /git/refs/{ref}': async (call) => {
    await updateRef(call, await existingRef(call), 422);
    return NO_CONTENT;
  },
};
