import { shownOnly } from '@nightcrew/forge';
import type { Repo } from '../../store/repos.ts';
import { isTrusted } from '../../sync/trust.ts';
import type { Item, Subject, Wording } from '../../workflow/item.ts';
import { isRequesterBot } from '../../workflow/requests/requesters.ts';

// A label approves what its maintainer could see. So of a stranger's Markdown, an agent gets only what GitHub shows.

/** A requester bot passes on what strangers wrote, whatever its own standing. */
function relays({ config }: Repo, author: string | null): boolean {
  return author !== null && isRequesterBot(author, { repo: config });
}

export async function wordingAsSeen(repo: Repo, wording: Wording): Promise<Wording> {
  const body = shownOnly(wording.body);
  // Most texts hide nothing, which saves asking GitHub about their authors.
  if (body === wording.body) return wording;
  return !relays(repo, wording.author) && (await isTrusted(repo, wording.author)) ? wording : { ...wording, body };
}

export async function itemAsSeen(repo: Repo, item: Item): Promise<Item> {
  const asSeen = async <S extends Subject>(subject: S | null): Promise<S | null> =>
    subject?.approved ? { ...subject, approved: await wordingAsSeen(repo, subject.approved) } : subject;
  return { ...item, issue: await asSeen(item.issue), pull: await asSeen(item.pull) };
}
