import type { Entry, Outsider, RepoSource } from '@nightcrew/protocol';

export const RECENT_ROWS = 30;

export type Summary = Omit<Entry, 'projects' | 'parent' | 'blockedBy' | 'closes' | 'checks' | 'work'>;

/** An issue or a pull request, as a list shows it. */
export interface Listed {
  nodeId: string;
  summary: Summary;
  closedAt: string | null;
  /** Differs whenever its links may. Null when it has none, which saves asking. */
  linkStamp: string | null;
  /** How many issues it blocks, where that is told. */
  blocks?: number;
}

/** What lists do not tell about an issue or a pull request. */
export interface Links {
  parent: Outsider | null;
  blockedBy: Outsider[];
  closes: Outsider[];
  head: string | null;
  checks: Entry['checks'];
}

export interface Vocabulary {
  labels: RepoSource['labels'];
  milestones: { number: number; title: string; dueOn: string | null; open: boolean }[];
}

/** What the board reads of a repository, beyond the lists in `Issues`. */
export interface Listing {
  /** At least those closed since then. */
  closedSince(time: string): Promise<Listed[]>;
  /** Null when it was deleted. One that was transferred is in another repository. */
  get(number: number): Promise<Listed | null>;
  vocabulary(): Promise<Vocabulary>;
  /** By node id. It costs quota even when nothing has changed. */
  links(rows: Listed[]): Promise<Map<string, Links>>;
}
