import type { Base } from '@nightcrew/protocol';
import { z } from 'zod';
import { readState, writeState } from '../state-file.ts';

const LATELY_MS = 7 * 24 * 60 * 60_000;

const schema = z.array(z.object({ id: z.int(), name: z.string(), at: z.number() }));
type Entry = z.infer<typeof schema>[number];

/** The repositories that have had a job here within the last week. Losing the list only costs a cold start. */
export class Lately {
  readonly #file: string;
  #entries: Entry[] = [];
  #saved = this.#entries;

  constructor(file: string) {
    this.#file = file;
  }

  get repos(): Entry[] {
    return this.#entries.filter(({ at }) => Date.now() - at < LATELY_MS);
  }

  add({ id, name }: Base['repo']): void {
    this.drop(id);
    this.#entries.unshift({ id, name, at: Date.now() });
  }

  drop(repoId: number): void {
    this.#entries = this.repos.filter(({ id }) => id !== repoId);
  }

  async load(): Promise<void> {
    const stored = (await readState(this.#file, schema).catch(() => null)) ?? [];
    this.#entries.push(...stored.filter(({ id }) => !this.#entries.some((entry) => entry.id === id)));
  }

  async save(): Promise<void> {
    if (this.#saved === this.#entries) return;
    this.#saved = this.#entries;
    await writeState(this.#file, this.#entries);
  }
}
