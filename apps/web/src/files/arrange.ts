import type { ItemFiles } from '../api/types.ts';
import type { Look } from '../ui/parts.tsx';

export type RunEvidence = ItemFiles['evidence'][number];
export type ShownFile = RunEvidence['files'][number];

const STANDINGS = {
  shown: { label: 'This commit', icon: 'check', tone: 'good' },
  unpublished: { label: 'Not published', icon: 'lock', tone: 'lit' },
  earlier: { label: 'Not the latest commit', icon: 'clock', tone: 'lit' },
  design: { label: 'With the design', icon: 'design', tone: 'plain' },
  none: { label: 'No commit', icon: 'off', tone: 'plain' },
} satisfies Record<string, Look>;

export type JudgedRun = RunEvidence & { look: Look };

/** Says of each run's evidence whether it is about `head`, the commit on the page. What is not is folded, unless it is all there is. */
export function arrangeRuns(
  { evidence, unpublished }: ItemFiles,
  head: string | null,
): { open: JudgedRun[]; folded: JudgedRun[] } {
  function lookOf({ commit, stage }: RunEvidence): Look {
    if (commit === null) return STANDINGS.none;
    if (commit === head) return STANDINGS.shown;
    if (commit === unpublished) return STANDINGS.unpublished;
    return stage === 'design' ? STANDINGS.design : STANDINGS.earlier;
  }
  const runs = evidence.map((run) => ({ ...run, look: lookOf(run) }));
  const current = runs.filter(({ look }) => look === STANDINGS.shown || look === STANDINGS.unpublished);
  const open = current.length > 0 ? current : runs.slice(0, 1);
  return { open, folded: runs.filter((run) => !open.includes(run)) };
}

const MOMENT = /(?<![a-z])(before|after)(?![a-z])/i;

/** Pictures and recordings in rows: first each pair of before and after, in that order, and then the rest. */
export function arrangeMedia(files: ShownFile[]): { pairs: ShownFile[][]; singles: ShownFile[]; others: ShownFile[] } {
  const media = files.filter(({ url, type }) => url && /^(?:image|video)\//.test(type));
  const pairs = media.flatMap((before) => {
    if (MOMENT.exec(before.name)?.[1]?.toLowerCase() !== 'before') return [];
    const after = media.find(({ name }) => name.toLowerCase() === before.name.replace(MOMENT, 'after').toLowerCase());
    return after ? [[before, after]] : [];
  });
  return {
    pairs,
    singles: media.filter((file) => !pairs.flat().includes(file)),
    others: files.filter((file) => !media.includes(file)),
  };
}
