import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rulesFor } from '@nightcrew/agents';
import { type GitOutcome, readFileIfPresent } from '@nightcrew/host';
import { JobCheckout } from '../clone/clone.ts';
import { putBackRepositories, withoutSubmodules } from '../clone/nested.ts';
import { REBASES } from '../clone/refresh.ts';
import { submoduleWork } from '../clone/submodule-work.ts';
import type { Item } from '../item.ts';
import type { RepoCache } from './cache.ts';
import type { Edit } from './changes.ts';
import { type Git, joinNul } from './checkout.ts';
import { type Edits, listEdits } from './edits.ts';
import { statIn } from './files.ts';
import { ignoredFiles } from './ignored.ts';
import { Leftovers } from './leftovers.ts';
import { LocalCopies } from './local-copies.ts';
import { scrubTree } from './scrub.ts';
import { parentsOf, type Snapshot } from './snapshot.ts';
import type { Private, WorkCheckout } from './work-checkout.ts';

const OPERATIONS = [...REBASES, 'sequencer'];

/** An item's lasting checkout. It tells the agent's work from the local files and from what `setup` left. */
export class Worktree extends JobCheckout implements WorkCheckout {
  readonly item: Item;
  readonly localFiles: LocalCopies;

  constructor(cache: RepoCache, item: Item) {
    super(cache, item.worktreePath);
    this.item = item;
    this.localFiles = new LocalCopies(this, item);
  }

  override get branchRef(): string {
    return `refs/heads/${this.item.state.branch}`;
  }

  get private(): Private {
    return this.item.state.private;
  }

  get leftovers(): Leftovers {
    return new Leftovers(this, this.item.state.leftovers);
  }

  /** Records the work as it stands, and changes nothing that an agent at work could notice. */
  async snapshot(): Promise<Snapshot> {
    return (await this.survey()).snapshot;
  }

  /** The same, with the uncommitted edits that were found, among them those that a snapshot cannot hold. */
  survey(): Promise<{ snapshot: Snapshot; edits: Edits }> {
    return this.clone.settled(async (inUse) => {
      const merging = await this.merging();
      const [head = '', headTree] = (await this.git(['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
      const { edits, staged } = await this.withIndexCopy(
        async (git) => ({ edits: await this.#stage(git), staged: await git(['write-tree']) }),
        inUse ? await this.#sandboxCommand() : undefined,
      );
      const tree = staged === headTree ? staged : await scrubTree(this, staged, parentsOf({ head, merging }));
      return { snapshot: { head, merging, tree: tree === headTree ? null : tree }, edits };
    });
  }

  /** Only between programs. */
  edits(): Promise<Edits> {
    return this.withIndexCopy((git) => listEdits(this, git));
  }

  /** An agent at work could swap a folder for a link just as git reads from it, so git then sees no more than it does. */
  async #sandboxCommand(): Promise<string[] | undefined> {
    const rules = [...rulesFor('read', [this.path]), ...rulesFor('write', [this.cache.gitDir])];
    return (await this.cache.sandbox?.with({ rules, network: 'none' }).entrance(this.path))?.command;
  }

  /** Replaces the work with a snapshot, on the item's branch. Ignored files and what `setup` added stay. */
  async restore({ head, merging, tree }: Snapshot): Promise<void> {
    const tracked = (await this.leftovers.intact()).filter(([, , , indexed]) => indexed);
    const added = this.item.state.leftovers.filter(([path, , , indexed]) => indexed === '' && statIn(this, path));
    await this.#stage(this.git);
    // A person's own secrets stay, even if that person committed them.
    const { personal } = this.item.state;
    if (personal.length > 0) await this.git(['update-index', '--force-remove', '-z', '--stdin'], joinNul(personal));
    await this.attach();
    await this.git(['reset', '--quiet', '--hard', head]);
    for (const operation of OPERATIONS) await rm(join(this.gitDir, operation), { recursive: true, force: true });
    // Merging again brings back the index's view of the conflicts; the files then become the snapshot's.
    if (merging) await this.merge(['--no-commit', '--no-ff', merging]);
    await this.withIndexCopy(async (git) => {
      await git(['read-tree', '--reset', '-u', tree ?? head]);
      // What only the discarded work's .gitignore hid would now pass for the agent's.
      await this.#stage(git);
      await git(['read-tree', '--reset', '-u', tree ?? head]);
    });
    await this.localFiles.copyIn();
    // Part of what `setup` did has been undone along with the rest.
    if (tracked.length > 0 || added.some(([path]) => !statIn(this, path))) await this.item.update({ setup: null });
  }

  /** Moves the branch to the first parent, with `tree` staged and any other parents being merged. No file is touched. */
  async stageOn([head = 'HEAD', ...merging]: string[], tree: string): Promise<void> {
    const mergeHead = join(this.gitDir, 'MERGE_HEAD');
    await this.attach();
    if (head !== (await this.cache.looseRef(this.branchRef))) await this.git(['update-ref', 'HEAD', head]);
    if (merging.length > 0) await writeFile(mergeHead, `${merging.join('\n')}\n`);
    else await rm(mergeHead, { force: true });
    await this.git(['read-tree', '--reset', tree]);
  }

  merge(args: string[]): Promise<GitOutcome> {
    return withoutSubmodules(this, () => this.tryGit(['merge', ...args]));
  }

  async attach(): Promise<void> {
    if (!(await this.isAttached())) await this.git(['symbolic-ref', 'HEAD', this.branchRef]);
  }

  /** Whether HEAD is on the item's branch. */
  async isAttached(): Promise<boolean> {
    return String(await readFileIfPresent(join(this.gitDir, 'HEAD'))) === `ref: ${this.branchRef}\n`;
  }

  isRebasing(): boolean {
    return REBASES.some((name) => existsSync(join(this.gitDir, name)));
  }

  /** The commit that is being merged in, if any. */
  async merging(): Promise<string | null> {
    return (await readFileIfPresent(join(this.gitDir, 'MERGE_HEAD')))?.toString().split('\n')[0] ?? null;
  }

  /** Goes back to the snapshot that the item's `undo` holds, if any. */
  async undo(): Promise<void> {
    const { undo, branch } = this.item.state;
    await this.unlock(branch);
    await this.clone.settled(() => putBackRepositories(this));
    if (!undo) return;
    await this.restore(undo);
    await this.item.update({ undo: null });
  }

  /** Runs a program of the repository's, and remembers the files that it leaves so that they are not taken for the agent's. */
  async recordLeftovers<T>(before: Snapshot, run: () => Promise<T>): Promise<T> {
    const { undo } = this.item.state;
    await this.item.update({ undo: undo ?? before });
    const { edits, others } = await this.#uncommitted();
    const work = new Set([...edits.map(({ path }) => path), ...others]);
    // `setup` may write in a local file. Any earlier edit of one has been brought up already.
    for (const path of this.private.paths) work.delete(path);
    const outcome = await run();
    await this.addLeftovers(work);
    await this.item.update({ undo });
    return outcome;
  }

  /** From now on, no file that is uncommitted is taken for the agent's until it changes, but for those in `work`. */
  async addLeftovers(work: Set<string> = new Set()): Promise<void> {
    const { edits, others } = await this.#uncommitted();
    const isLeftover = (path: string): boolean => !work.has(path);
    const left = edits.filter(({ path }) => isLeftover(path));
    await this.item.update({ leftovers: await this.leftovers.with(left, others.filter(isLeftover)) });
  }

  /** All that could be taken for the agent's. `others` are ignored, or inside submodules. */
  async #uncommitted(): Promise<{ edits: Edit[]; others: string[] }> {
    const [{ files, oversized, clones, submodules }, ignored] = await Promise.all([this.edits(), ignoredFiles(this)]);
    const local = this.private.paths;
    const inner = (await submoduleWork(this, submodules)).filter(({ kind }) => kind === 'edited');
    const { leftovers } = this;
    const others: string[] = [];
    for (const path of [...ignored, ...inner.map((edit) => edit.path)])
      if (!(await leftovers.has(path))) others.push(path);
    return { edits: [...files, ...oversized, ...clones], others: [...others, ...local] };
  }

  async #stage(git: Git): Promise<Edits> {
    const edits = await listEdits(this, git);
    const paths = edits.files.map(({ path }) => path);
    if (paths.length > 0)
      await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], joinNul(paths));
    return edits;
  }
}
