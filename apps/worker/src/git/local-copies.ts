import { createRedactor } from '@nightcrew/protocol';
import type { Item } from '../item.ts';
import { blobIn } from './files.ts';
import { copyLocalFile, type LocalFile, removeLocalFile } from './local-files.ts';
import type { WorkCheckout } from './work-checkout.ts';

/** The copies of the worker's local files in one worktree. */
export class LocalCopies {
  readonly #worktree: WorkCheckout;
  readonly #item: Item;
  #files: LocalFile[] = [];

  constructor(worktree: WorkCheckout, item: Item) {
    this.#worktree = worktree;
    this.#item = item;
  }

  /** From now on these files are kept out of commits, and put back whenever the work is replaced. */
  async use(files: LocalFile[]): Promise<void> {
    const { private: known, personal } = this.#item.state;
    if (files.length === 0 && known.paths.length === 0) return;
    const paths = [...files.map(({ path }) => path), ...personal];
    const secret = files.filter(({ values }) => values.some((value) => createRedactor([value])(value) !== value));
    const blobs = await Promise.all(secret.map((file) => this.#blobOf(file)));
    for (const path of known.paths.filter((given) => !paths.includes(given)))
      blobs.push(...(await this.#withdraw(path)));
    await this.#item.update({ private: { paths, blobs: [...new Set([...known.blobs, ...blobs])] } });
    this.#files = files;
    await this.copyIn();
  }

  /** For a spare, which was given these very files before its `setup` ran, and may have added to them. */
  keep(files: LocalFile[]): void {
    this.#files = files;
  }

  async copyIn(): Promise<void> {
    // What `setup` wrote in one, such as a generated key, is about to be lost.
    if ((await this.#changed()).some(({ bySetup }) => bySetup)) await this.#item.update({ setup: null });
    for (const file of this.#files) await copyLocalFile(file, this.#worktree.path);
  }

  /** Those that differ from the worker's own, and not through `setup`. */
  async edited(): Promise<string[]> {
    return (await this.#changed()).filter(({ bySetup }) => !bySetup).map(({ path }) => path);
  }

  async #changed(): Promise<{ path: string; bySetup: boolean }[]> {
    const changed = [];
    for (const file of this.#files) {
      const { path } = file;
      const now = await blobIn(this.#worktree, path);
      if (now && now !== (await this.#blobOf(file)))
        changed.push({ path, bySetup: await this.#worktree.leftovers.has(path) });
    }
    return changed;
  }

  /** Removes a file that is no longer a local one, so that its path is free. Gives the versions that were committed. */
  async #withdraw(path: string): Promise<string[]> {
    const worktree = this.#worktree;
    const flags = ['--format=', '--raw', '--no-abbrev', '--no-renames', '--diff-filter=d'];
    const unpublished = ['HEAD', '--not', '--remotes=origin'];
    const log = await worktree.git(['--literal-pathspecs', 'log', ...flags, ...unpublished, '--', path]);
    await removeLocalFile(path, worktree.path);
    // A committed version must not come back as the file: one edit later, nothing would know it for a secret.
    const source = (log && this.#item.state.published) || 'HEAD';
    await worktree.git(['--literal-pathspecs', 'reset', '--quiet', source, '--', path]);
    await worktree.tryGit(['checkout-index', '--', path]);
    return [...log.matchAll(/^:\d+ \d+ \w+ (\w+)/gm)].map(([, blob = '']) => blob);
  }

  #blobOf({ source }: LocalFile): Promise<string> {
    return this.#worktree.git(['hash-object', '--no-filters', source]);
  }
}
