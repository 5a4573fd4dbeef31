import { type Config, type NoticeEvent, type RepoConfig, sameName } from '@nightcrew/protocol';
import type { Happening } from './happenings.ts';

/** The people's receivers that want an event. */
export function receiversOf({ receivers }: Config['notify'], event: NoticeEvent, coveredBy?: NoticeEvent): Recipient[] {
  return Object.entries(receivers).flatMap(([name, { events }]): Recipient[] => {
    const wants = (wanted?: NoticeEvent): boolean =>
      wanted !== undefined && wanted !== 'closed' && (events?.includes(wanted) ?? true);
    return wants(event) && !wants(coveredBy) ? [{ kind: 'receiver', name }] : [];
  });
}

/** Everyone who is told of something that happened to an item. */
export function recipientsOf(
  { event, coveredBy, requester }: Happening,
  repo: RepoConfig,
  notify: Config['notify'],
): Recipient[] {
  const people = receiversOf(notify, event, coveredBy);
  if (event === 'pull-opened')
    return repo.hooks.afterPullOpened ? [...people, { kind: 'hook', name: repo.name }] : people;
  const bot = repo.requesters.find(({ login }) => requester && sameName(login, requester));
  if (!bot?.webhook) return people;
  return [{ kind: 'requester', name: bot.login }, ...(event === 'merged' ? people : [])];
}

/** Who is told, by name: the address is looked up when sending, so that no row holds one. */
export interface Recipient {
  kind: 'receiver' | 'requester' | 'hook';
  /** A receiver's name, a requester's login, or the repository of a hook. */
  name: string;
}
