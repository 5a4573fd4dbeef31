import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readGuarded } from '@nightcrew/host';
import { LIMITS } from '@nightcrew/protocol';
import { Mutex } from 'async-mutex';
import { Checkout } from '../git/checkout.ts';
import { collect, Unreadable } from './collect.ts';
import { isFolder, remove, sweep } from './files.ts';
import { putBackRepositories } from './nested.ts';
import { type Origin, refresh } from './refresh.ts';

const SET_UP = 'nightcrew-set-up';

/**
 * The repository that a job's programs see: an ordinary `.git` folder, with hooks and settings of its own, which borrows
 * the cache's objects. The worker's git never opens it, since it would run what was planted there. It keeps a repository
 * of its own for the checkout, and the work is copied between the two.
 */
export class Clone {
  readonly #checkout: Checkout;
  readonly #dotGit: string;
  /** Exists until the work has been collected, so that a crash loses no commit. */
  readonly #marker: string;
  readonly #turn = new Mutex();
  #inUse = false;

  constructor(checkout: Checkout) {
    this.#checkout = checkout;
    this.#dotGit = join(checkout.path, '.git');
    this.#marker = join(checkout.gitDir, 'lent');
  }

  /** What `markSetUp` was given. A new clone has none, as it lacks the hooks that `setup` installed in the one before. */
  async setUpWith(): Promise<string | undefined> {
    const { gitDir, cloneDir } = this.#checkout;
    return (await readGuarded(gitDir, join(cloneDir, SET_UP), LIMITS.fileBytes))?.toString();
  }

  /** Only between programs. */
  async markSetUp(conditions: string): Promise<void> {
    const { cloneDir } = this.#checkout;
    if (existsSync(cloneDir)) await replace(join(cloneDir, SET_UP), conditions);
  }

  /** Puts it in the checkout for as long as `use` takes, which must leave no process behind. */
  async during<T>(origin: Origin, use: () => Promise<T>, onDamaged: (reason: string) => void): Promise<T> {
    await this.settled(async () => {
      await putBackRepositories(this.#checkout);
      await refresh(this.#checkout, this.#checkout.cloneDir, origin);
      await writeFile(this.#marker, '');
      await remove(this.#dotGit);
      await rename(this.#checkout.cloneDir, this.#dotGit);
      this.#inUse = true;
    });
    try {
      return await use();
    } finally {
      await this.#turn.runExclusive(() => {
        this.#inUse = false;
        return this.#store(onDamaged);
      });
    }
  }

  /** Runs `use` once the worker's repository has caught up. `inUse` says whether a program is still at work. */
  settled<T>(use: (inUse: boolean) => Promise<T>): Promise<T> {
    return this.#turn.runExclusive(async () => {
      if (this.#inUse) await collect(this.#checkout, this.#dotGit);
      else if (existsSync(this.#marker)) await this.#store(() => {});
      return use(this.#inUse);
    });
  }

  async #store(onDamaged: (reason: string) => void): Promise<void> {
    const { cloneDir } = this.#checkout;
    if (!existsSync(cloneDir) && (await isFolder(this.#dotGit))) await rename(this.#dotGit, cloneDir);
    await replace(this.#dotGit, `gitdir: ${this.#checkout.gitDir}\n`);
    if (existsSync(cloneDir)) await sweep(cloneDir);
    await collect(this.#checkout, cloneDir).catch(async (error) => {
      if (!(error instanceof Unreadable)) throw error;
      await remove(`${cloneDir}.damaged`);
      if (existsSync(cloneDir)) await rename(cloneDir, `${cloneDir}.damaged`);
      onDamaged(error.message);
    });
    await remove(this.#marker);
  }
}

/** A checkout that programs run in. */
export class JobCheckout extends Checkout {
  readonly clone: Clone = new Clone(this);
}

async function replace(path: string, text: string): Promise<void> {
  await remove(path);
  await writeFile(path, text);
}
