import { withoutClosingKeywords } from '@nightcrew/protocol';
import { type FileDiff, ownChanges } from './changes.ts';
import { type Checkout, joinNul, splitNul } from './checkout.ts';
import { findExclusions } from './exclusions.ts';
import type { WorkCheckout } from './work-checkout.ts';

/** Gives `tree` with each excluded file as the first parent has it: absent, or in the repository's own version. */
export async function scrubTree(worktree: WorkCheckout, tree: string, parents: string[]): Promise<string> {
  const changes = await changesOf(worktree, tree, parents);
  const { isForbidden, isIncidental } = await findExclusions(worktree, changes, tree);
  const excluded = changes.filter((change) => isForbidden(change) || isIncidental(change));
  return revert(worktree, tree, excluded);
}

/**
 * Gives `tip` with the excluded files and closing keywords taken out of every commit that `known` does not reach. `tree`
 * is what the work comes to. Commits before the first change keep their ids, one that held nothing else is dropped, and
 * the same history always gives the same result.
 */
export async function scrubHistory(
  worktree: WorkCheckout,
  tip: string,
  tree: string,
  known: string[],
): Promise<string> {
  if (known.includes(tip)) return tip;
  const commits = await listCommits(worktree, tip, known);
  const all = commits.flatMap(({ changes }) => changes);
  const { isForbidden, isIncidental } = await findExclusions(worktree, all, tree);
  const replaced = new Map<string, string>();
  for (const commit of commits) {
    const parents = commit.parents.map((parent) => replaced.get(parent) ?? parent);
    const moved = commit.parents.some((parent) => replaced.has(parent));
    // A commit of nothing else was made on purpose, such as one that corrects line endings.
    const meant = commit.changes.every(isIncidental) ? commit.changes.map(({ path }) => path) : [];
    const changes = moved ? await changesOf(worktree, commit.tree, parents) : commit.changes;
    const excluded = changes.filter((one) => isForbidden(one) || (isIncidental(one) && !meant.includes(one.path)));
    const rewords = await closesIssues(worktree, commit);
    if (!moved && !rewords && excluded.length === 0) continue;
    const scrubbed = await revert(worktree, commit.tree, excluded);
    replaced.set(commit.id, await recommit(worktree, commit.id, scrubbed, parents, rewords));
  }
  return replaced.get(tip) ?? tip;
}

interface Commit {
  id: string;
  tree: string;
  parents: string[];
  committer: string;
  message: string;
  changes: FileDiff[];
}

/** Parents first. What the repository's branches have is published already. */
async function listCommits(checkout: Checkout, tip: string, known: string[]): Promise<Commit[]> {
  const flags = ['-z', '--no-show-signature', '--reverse', '--topo-order', '--format=%H %T %P%n%ce%n%B'];
  const commits: Commit[] = [];
  const log = await checkout.git(['log', ...flags, tip, '--not', ...known, '--remotes=origin', '--']);
  for (const entry of splitNul(log)) {
    const [ids = '', committer = '', ...lines] = entry.split('\n');
    const [id = '', tree = '', ...parents] = ids.trim().split(' ');
    const changes = await changesOf(checkout, tree, parents);
    commits.push({ id, tree, parents, committer, message: lines.join('\n'), changes });
  }
  return commits;
}

async function changesOf({ lookUp }: Checkout, tree: string, parents: string[]): Promise<FileDiff[]> {
  return ownChanges(lookUp, tree, parents.length > 0 ? parents : [await lookUp(['mktree'])]);
}

async function revert(checkout: Checkout, tree: string, changes: FileDiff[]): Promise<string> {
  if (changes.length === 0) return tree;
  return checkout.withIndexCopy(async (git) => {
    await git(['read-tree', '--reset', '-i', tree]);
    const entries = changes.map(({ oldMode, oldBlob, blob, path }) => `${oldMode} ${oldBlob || blob}\t${path}`);
    await git(['update-index', '-z', '--index-info'], joinNul(entries));
    return git(['write-tree']);
  });
}

/** Only of a commit that was made here. One that was merged in from elsewhere must keep its id. */
async function closesIssues({ git }: Checkout, { committer, message }: Commit): Promise<boolean> {
  return withoutClosingKeywords(message) !== message && committer === (await git(['config', 'committer.email']));
}

async function recommit(
  checkout: Checkout,
  commit: string,
  tree: string,
  parents: string[],
  rewords: boolean,
): Promise<string> {
  const [only, second] = parents;
  if (only && !second && tree === (await checkout.git(['rev-parse', `${only}^{tree}`]))) return only;
  const original = await checkout.git(['cat-file', 'commit', commit]);
  const [header = '', ...paragraphs] = original.split('\n\n');
  const people = header.split('\n').filter((line) => /^(?:author|committer) /.test(line));
  const lines = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...people];
  const message = paragraphs.join('\n\n');
  return checkout.git(
    ['hash-object', '-t', 'commit', '-w', '--stdin'],
    `${lines.join('\n')}\n\n${rewords ? withoutClosingKeywords(message) : message}\n`,
  );
}
