export type Status = 'todo' | 'doing' | 'done' | 'blocked';

/** What task files call each status, Nightcrew's own word first. */
const WORDS: Record<Status, string[]> = {
  todo: ['todo', 'to do', 'not started', 'open', 'pending'],
  doing: ['doing', 'in progress', 'started', 'wip', 'in review', 'review'],
  done: ['done', 'complete', 'completed', 'finished', 'closed'],
  blocked: ['blocked', 'on hold', 'waiting'],
};

const squeezed = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');

export function statusCalled(word: string): Status | undefined {
  return (Object.keys(WORDS) as Status[]).find((status) => WORDS[status].map(squeezed).includes(squeezed(word)));
}

/** The word for `status` in a file that now says `current`: the one that its folder uses, or else one of the same style. */
export function wordFor(status: Status, current: string, inFolder: string[] = []): string {
  const used = inFolder.find((word) => statusCalled(word) === status);
  if (used) return used;
  const samples = [current, ...inFolder];
  const isOurs = (word: string): boolean => word.toLowerCase() in WORDS && !/^[A-Z][a-z]/.test(word);
  const word = status === 'doing' && !samples.every(isOurs) ? 'in progress' : status;
  const compound = samples.find((sample) => /[ _-]/.test(sample)) ?? '';
  const joined = (usual: string): string => word.replace(' ', /[ _-]/.exec(compound)?.[0] ?? usual);
  if (current === current.toLowerCase()) return joined('-');
  if (current === current.toUpperCase()) return joined('_').toUpperCase();
  const capitals = /[ _-][a-z]/.test(compound) ? /^./ : /(?<![a-z])[a-z]/g;
  return joined(' ').replace(capitals, (letter) => letter.toUpperCase());
}
