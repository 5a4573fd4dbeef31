import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type Base,
  clip,
  clipStart,
  type Failure,
  MOST_REHEARSALS,
  type Rehearsal,
  rehearsalSchema,
  sameName,
} from '@nightcrew/protocol';
import { readState, writeState } from '../state-file.ts';

// The last rehearsal of each repository. Each has a file, since the command and a running worker both write them.

const SENT_CHARACTERS = 2000;

/** How long each step took that ran. */
export type Seconds = Partial<Record<'setup' | 'check', number>>;

export function rehearsalsDir(workerDir: string): string {
  return join(workerDir, 'rehearsals');
}

/** The last of each repository, newest first. One that cannot be read is as good as none. */
export async function readRehearsals(workerDir: string): Promise<Rehearsal[]> {
  const folder = rehearsalsDir(workerDir);
  const files = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith('.json'));
  const read = files.map((name) => readState(join(folder, name), rehearsalSchema).catch(() => null));
  const all = (await Promise.all(read)).flatMap((last) => last ?? []).sort((a, b) => b.at.localeCompare(a.at));
  // A repository that was deleted and made again has two ids.
  return all.filter((last) => last === all.find(({ repo }) => sameName(repo, last.repo)));
}

/** Cut down to what every heartbeat can carry. */
export async function rehearsalsToSend(workerDir: string): Promise<Rehearsal[]> {
  return (await readRehearsals(workerDir)).slice(0, MOST_REHEARSALS).map(({ failure, ...rest }) => ({
    ...rest,
    failure: failure && {
      kind: failure.kind,
      message: clip(failure.message, SENT_CHARACTERS),
      output: failure.output && clipStart(failure.output, SENT_CHARACTERS),
    },
  }));
}

export async function storeRehearsal(
  workerDir: string,
  base: Pick<Base, 'repo' | 'commit' | 'setup' | 'check'>,
  seconds: Seconds,
  failure: Failure | null,
): Promise<Rehearsal> {
  const steps = (['setup', 'check'] as const).flatMap((kind): Rehearsal['steps'] => {
    const command = base[kind];
    const outcome = failure?.kind === kind ? 'failed' : kind in seconds ? 'passed' : 'skipped';
    return command ? [{ kind, command, outcome, seconds: seconds[kind] ?? 0 }] : [];
  });
  const rehearsal = { repo: base.repo.name, commit: base.commit, at: new Date().toISOString(), steps, failure };
  await writeState(join(rehearsalsDir(workerDir), `${base.repo.id}.json`), rehearsal);
  return rehearsal;
}

export function secondsSince(start: number): number {
  return Math.round(performance.now() - start) / 1000;
}
