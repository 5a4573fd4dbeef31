import type { Change } from '@nightcrew/protocol';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useSession } from '../api/session.ts';
import type { Details, ItemView } from '../api/types.ts';
import { useSubject } from '../details/use-details.ts';
import { lookBefore } from './last-look.ts';
import { codeCache } from './reading.ts';

/** What the person has picked. */
export interface Choice {
  showing?: Change['showing'];
  scope?: 'all' | 'since';
  commit?: string;
}

export interface Reading {
  /** Null when there is none, or it has yet to come. */
  change: Change | null;
  problem: string | null;
  /** Another part has been picked, and `change` is still the last. */
  busy: boolean;
  /** The name under which looks at it are recorded. */
  name: string;
  /** What "new" would be counted from. */
  since: string | undefined;
  choose(choice: Choice): void;
  ledger: ItemView['ledger'] | undefined;
  discussion: Details['discussion'] | undefined;
}

/** Nothing announces a checkpoint. */
const REREAD_MS = 15_000;

export function useChange(key: string): Reading {
  const { api, online } = useSession();
  const { entry, view, catalogue } = useSubject(key);
  const [repo, digits] = key.split('#');
  const number = (entry?.kind !== 'pull' && view?.pullRequest) || Number(digits);
  const { details, entry: pullEntry } = useSubject(`${repo}#${number}`);
  const [choice, choose] = useState<Choice>({});

  const seen = catalogue && details?.change;
  // It is the commit that a merge would name.
  const pull = seen && { number, head: seen.head, baseBranch: seen.baseBranch, open: pullEntry?.state === 'open' };
  const waitsForApproval = view?.need?.kind === 'held';
  const showing = choice.showing ?? (waitsForApproval || (pull && !pull.open) ? 'unpublished' : 'published');
  const asked = { item: key, pull: pull ?? undefined, showing };
  const stamp = [view?.events.at(-1)?.at, view?.runs.at(-1)?.ending];
  const hasMirror = view !== null || catalogue?.repos.some(({ name, mode }) => name === repo && mode === 'agents');
  const whole = useQuery(
    {
      queryKey: ['change', asked, stamp],
      queryFn: () => api.changes.read.query(asked),
      enabled: online && Boolean(hasMirror && (view || pull)),
      staleTime: 0,
      refetchInterval: view?.busy && REREAD_MS,
      placeholderData: keepPreviousData,
    },
    codeCache,
  );

  const all = whole.data;
  const name = `${view?.item ?? key}.${all?.published?.pull}`;
  const mine = details?.discussion.filter(({ author, ours }) => !ours && author === catalogue?.me);
  const reviewed = mine?.findLast(({ verdict }) => verdict)?.commit ?? undefined;
  const earlier = all?.showing === 'published' ? (lookBefore(name, all.head) ?? reviewed) : all?.published?.head;
  const since = earlier === all?.head ? undefined : earlier;
  // Whoever reviewed that commit has read it, which a glance does not prove.
  const scope =
    choice.scope ?? (all?.showing === 'published' && all.published?.open && since === reviewed ? 'since' : 'all');
  const commit = all?.commits.find(({ id }) => id === choice.commit)?.id;
  const narrowed = commit ? { commit } : scope === 'since' && since ? { since } : null;
  const part = useQuery(
    {
      queryKey: ['part', asked, narrowed, all?.head],
      queryFn: () => api.changes.read.query({ ...asked, ...narrowed }),
      enabled: online && narrowed !== null,
    },
    codeCache,
  );

  const unread = !online && !all && pull ? 'The diff needs a connection.' : null;
  return {
    change: (narrowed && part.data && all ? { ...part.data, unpublished: all.unpublished } : all) ?? null,
    problem: unread ?? (whole.error ?? part.error)?.message ?? null,
    busy: part.isLoading,
    name,
    since,
    choose,
    ledger: view?.ledger,
    discussion: details?.discussion,
  };
}
