import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { Checkout } from '../git/checkout.ts';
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
  /** Where it is kept between programs, so that a person or a hook who runs git in the checkout does not open it either. */
  readonly storedAt: string;
  readonly #checkout: Checkout;
  readonly #dotGit: string;
  /** Exists until the work has been collected, so that a crash loses no commit. */
  readonly #marker: string;
  readonly #turn = new Mutex();
  #inUse = false;

  constructor(checkout: Checkout) {
    this.#checkout = checkout;
    this.storedAt = join(checkout.gitDir, 'sandbox');
    this.#dotGit = join(checkout.path, '.git');
    this.#marker = join(checkout.gitDir, 'lent');
  }

  /** False for a new clone, which lacks the hooks that `setup` installed in the one before. */
  get isSetUp(): boolean {
    return existsSync(join(this.storedAt, SET_UP));
  }

  /** Only between programs. */
  async markSetUp(): Promise<void> {
    if (existsSync(this.storedAt)) await replace(join(this.storedAt, SET_UP), '');
  }

  /** Puts it in the checkout for as long as `use` takes, which must leave no process behind. */
  async during<T>(origin: Origin, use: () => Promise<T>, onDamaged: (reason: string) => void): Promise<T> {
    await this.settled(async () => {
      await putBackRepositories(this.#checkout);
      await refresh(this.#checkout, this.storedAt, origin);
      await writeFile(this.#marker, '');
      await remove(this.#dotGit);
      await rename(this.storedAt, this.#dotGit);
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
    const { storedAt } = this;
    if (!existsSync(storedAt) && (await isFolder(this.#dotGit))) await rename(this.#dotGit, storedAt);
    await replace(this.#dotGit, `gitdir: ${this.#checkout.gitDir}\n`);
    if (existsSync(storedAt)) await sweep(storedAt);
    await collect(this.#checkout, storedAt).catch(async (error) => {
      if (!(error instanceof Unreadable)) throw error;
      await remove(`${storedAt}.damaged`);
      if (existsSync(storedAt)) await rename(storedAt, `${storedAt}.damaged`);
      onDamaged(error.message);
    });
    await remove(this.#marker);
  }
}

async function replace(path: string, text: string): Promise<void> {
  await remove(path);
  await writeFile(path, text);
}
