import { formatItem, parseItemRef, UsageError, UserError } from '@nightcrew/protocol';
import type { ItemRow } from './items.ts';
import type { Repo } from './repos.ts';
import type { Store } from './store.ts';

/** Finds the item that a person named, by its issue or by any of its pull requests. */
export async function findItem(ctx: Store, text: string): Promise<ItemRow> {
  const { repo, number } = locate(ctx, text);
  const items = ctx.db.selectFrom('items').selectAll('items').where('items.repo_id', '=', repo.id);
  const row = await (repo.hasForge
    ? items
        .innerJoin('subjects', 'items.id', 'subjects.item_id')
        .where('subjects.repo_id', '=', repo.id)
        .where('subjects.number', '=', number)
    : items.where('items.number', '=', number)
  ).executeTakeFirst();
  if (row) return row;
  if (!repo.hasForge) throw new UserError(`There is no review called ${formatItem(repo.name, number)}.`);
  const label = ctx.config.labels.agent;
  throw new UserError(`Nightcrew has not worked on ${formatItem(repo.name, number)}. Label it ${label} to start.`);
}

export function locate(ctx: Store, text: string): { repo: Repo; number: number } {
  const { repo: name, number } = parseItemRef(text);
  const repo = name === null ? onlyRepo(ctx, number) : ctx.repos.named(name);
  if (!repo) throw new UsageError(`Nightcrew does not watch ${name}. It watches ${watchedNames(ctx)}.`);
  return { repo, number };
}

function onlyRepo(ctx: Store, number: number): Repo {
  const [repo, ...others] = ctx.repos.watched;
  if (repo && others.length === 0) return repo;
  throw new UsageError(`Say which repository, as in owner/repo#${number}. Nightcrew watches ${watchedNames(ctx)}.`);
}

function watchedNames({ repos }: Store): string {
  return repos.watched.map((repo) => repo.name).join(', ') || 'no repository';
}
