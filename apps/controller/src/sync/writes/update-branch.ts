import type { Pull } from '@nightcrew/forge';
import { GitError, tryGit } from '@nightcrew/host';
import { MIRROR_CONFIG } from '../../git/mirror.ts';
import { identityOf, signCommits } from '../../git/sign.ts';
import { type Repo, signerOf } from '../../store/repos.ts';

/** Merges the base into a pull request's branch, unless that has moved from `head`. The mirror must have both. */
export async function updateBranch(repo: Repo, pull: Pull, head: string): Promise<void> {
  // The forge signs a merge of its own, but does not sign it off.
  const merged = repo.config.signOff && !pull.fork ? await mergeBase(repo, pull, head) : null;
  if (!merged) return repo.forge.merging.updateBranch(pull.number, head);
  const { ok, stdout, stderr } = await repo.mirror.push(merged, pull.branch);
  // Git's own rejection means that the branch has moved, which the next look at the pull request shows.
  if (!ok && !stdout.includes('[rejected]')) throw new GitError(`git push failed: ${stdout}\n${stderr}`);
}

/** Null on a conflict, and with git before 2.38, which cannot merge without a checkout. */
async function mergeBase(repo: Repo, { baseBranch, branch }: Pull, head: string): Promise<string | null> {
  const { mirror } = repo;
  const base = await mirror.branchTip(baseBranch);
  if (!base || branch === repo.row.default_branch) return null;
  const tree = await tryGit(mirror.dir, ['merge-tree', '--write-tree', head, base], { config: MIRROR_CONFIG });
  if (!tree.ok) return null;
  const signer = signerOf(repo);
  const options = { input: `Merge branch '${baseBranch}' into ${branch}\n`, env: identityOf(signer.author) };
  return signCommits(mirror, await mirror.run(['commit-tree', tree.stdout, '-p', head, '-p', base], options), signer);
}
