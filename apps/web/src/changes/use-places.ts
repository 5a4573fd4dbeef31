import type { Change } from '@nightcrew/protocol';
import { useQuery } from '@tanstack/react-query';
import { useSession } from '../api/session.ts';
import { anchorId, type Note, type PlacedNote, placeAtOnce } from './notes.ts';
import { codeCache } from './reading.ts';

/** The controller's limit. The newest are placed. */
const MOST_ANCHORS = 500;

/** Gives notes their lines in this diff. One whose place is still being asked for is left out. */
export function usePlaces(item: string, change: Change, notes: Note[]): PlacedNote[] {
  const { api, online } = useSession();
  const { base, from, to } = change;
  const anchors = notes
    .flatMap(({ anchor }) => (anchor && !placeAtOnce(change, anchor) ? [anchor] : []))
    .slice(-MOST_ANCHORS);
  const { data, isLoading } = useQuery(
    {
      queryKey: ['places', from, to, anchors],
      async queryFn() {
        const places = await api.changes.places.query({ item, base, from, to, anchors });
        return new Map(anchors.map((anchor, at) => [anchorId(anchor), places[at] ?? null]));
      },
      enabled: online && anchors.length > 0,
      // Places in another diff would be the wrong lines.
      placeholderData: (last, query) => (query?.queryKey[1] === from && query.queryKey[2] === to ? last : undefined),
    },
    codeCache,
  );
  return notes.flatMap((note) => {
    const place = note.anchor && (placeAtOnce(change, note.anchor) ?? data?.get(anchorId(note.anchor)));
    return place === undefined && isLoading ? [] : [{ ...note, place: place ?? null }];
  });
}
