import type { DiffFile, Hunk, LineAnchor, LinePlace } from '@nightcrew/protocol';
import { blobOf, hunksBetween } from './diff.ts';
import type { Mirror } from './mirror.ts';

const SIDES = ['new', 'old'] as const;

/**
 * Finds in a diff each of some lines, which may be of other commits. Null for one that is on neither side any more, or
 * whose file is not in the diff: a line is followed through git's comparison, and never guessed at.
 */
export async function placeLines(
  mirror: Mirror,
  files: DiffFile[],
  anchors: LineAnchor[],
): Promise<(LinePlace | null)[]> {
  const blobAt = remembered((name: string) => mirror.run(['rev-parse', '--verify', name]).catch(() => null));
  const compare = remembered((before: string, after: string) => hunksBetween(mirror, before, after).catch(() => []));

  async function place({ revision, path, line }: LineAnchor): Promise<LinePlace | null> {
    const file = files.find((file) => file.path === path) ?? files.find((file) => file.old?.path === path);
    const source = file?.content === 'text' && (await blobAt(`${revision}:${path}`));
    if (!file || !source) return null;
    const same = SIDES.find((side) => file[side]?.id === source);
    if (same) return { path: file.path, side: same, line };
    for (const side of SIDES) {
      const target = blobOf(file[side]);
      const hunks = target ? await compare(source, target) : [];
      // Two blobs that differ and have no hunks could not be compared.
      const moved = hunks.length > 0 && followLine(hunks, line);
      if (moved) return { path: file.path, side, line: moved };
    }
    return null;
  }

  const places: (LinePlace | null)[] = [];
  for (const anchor of anchors) places.push(await place(anchor));
  return places;
}

/** The number that a line has after these changes. Null if they change or remove it. */
function followLine(hunks: Hunk[], line: number): number | null {
  let shift = 0;
  for (const { oldStart, lines } of hunks.filter(({ oldStart }) => oldStart <= line)) {
    let at = oldStart;
    for (const [sign] of lines) {
      if (sign === '+') shift++;
      if (sign === '+' || sign === '\\') continue;
      if (at++ === line) return sign === '-' ? null : line + shift;
      if (sign === '-') shift--;
    }
  }
  return line + shift;
}

/** The place under which a forge takes a comment on this line: null outside the hunks, and `old` only for a removal. */
export function placeInHunks(hunks: Hunk[], place: LinePlace): LinePlace | null {
  for (const { oldStart, newStart, lines } of hunks) {
    const at = { old: oldStart, new: newStart };
    for (const [sign] of lines) {
      const isOn = { old: sign === ' ' || sign === '-', new: sign === ' ' || sign === '+' };
      if (isOn[place.side] && at[place.side] === place.line)
        return isOn.new ? { ...place, side: 'new', line: at.new } : place;
      for (const side of SIDES) at[side] += Number(isOn[side]);
    }
  }
  return null;
}

function remembered<Args extends string[], Answer>(ask: (...args: Args) => Answer): (...args: Args) => Answer {
  const answers = new Map<string, Answer>();
  return (...args) => {
    const answer = answers.get(args.join()) ?? ask(...args);
    answers.set(args.join(), answer);
    return answer;
  };
}
