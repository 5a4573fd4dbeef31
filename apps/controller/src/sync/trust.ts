import { sameName } from '@nightcrew/protocol';
import QuickLRU from 'quick-lru';
import { isOurAccount, type Repo } from '../store/repos.ts';
import type { Actor } from '../workflow/events.ts';

/** Long enough to cover a burst of labels, short enough that a change of access soon counts. */
const REMEMBER_MS = 15_000;

const writersByRepo = new WeakMap<Repo, QuickLRU<string, boolean>>();

/** Trust comes from permission, never from a label or from `author_association`. A deleted account has none. */
export async function actorFor(repo: Repo, login: string | null): Promise<Actor> {
  if (login === null) return { name: 'ghost', standing: 'stranger' };
  if (isOurAccount(repo.client, login) || (await canWrite(repo, login))) return { name: login, standing: 'maintainer' };
  const listed = repo.config.trustedUsers.some((user) => sameName(user, login));
  return { name: login, standing: listed ? 'trusted' : 'stranger' };
}

export async function isTrusted(repo: Repo, login: string | null): Promise<boolean> {
  return (await actorFor(repo, login)).standing !== 'stranger';
}

async function canWrite(repo: Repo, login: string): Promise<boolean> {
  const writers = writersByRepo.get(repo) ?? new QuickLRU<string, boolean>({ maxSize: 1000, maxAge: REMEMBER_MS });
  writersByRepo.set(repo, writers);
  const known = writers.get(login);
  if (known !== undefined) return known;
  const answer = await repo.forge.canWrite(login);
  writers.set(login, answer);
  return answer;
}
