import { z } from 'zod';

// An item's change, as the page and `nightcrew diff` show it.

export const objectIdSchema = z.string().regex(/^[0-9a-f]{40}(?:[0-9a-f]{24})?$/, 'A full commit id is needed.');

/** A line of a file as it was at some time. It stays true however the branch moves. */
export const lineAnchorSchema = z.object({
  /** A commit or a tree in the mirror. */
  revision: objectIdSchema,
  path: z.string().min(1).max(4096),
  line: z.int().min(1),
});
export type LineAnchor = z.infer<typeof lineAnchorSchema>;

/** Where a line is in one diff. `path` is that of its `DiffFile`. */
export interface LinePlace {
  path: string;
  side: 'old' | 'new';
  line: number;
}

export interface FileVersion {
  path: string;
  /** A blob, or a submodule's commit. */
  id: string;
  /** Git's, such as `100755`. */
  mode: string;
  bytes: number;
}

export interface DiffFile {
  /** The new path, unless it was deleted. */
  path: string;
  old: FileVersion | null;
  new: FileVersion | null;
  content: 'text' | 'binary' | 'too-large' | 'submodule';
  added: number;
  removed: number;
}

export interface Hunk {
  oldStart: number;
  newStart: number;
  /** Its `@@` line. */
  heading: string;
  /** As in a patch, each opens with a space, `+`, `-` or a backslash. */
  lines: string[];
}

export interface ChangeCommit {
  id: string;
  author: string;
  at: string;
  subject: string;
}

export interface UnpublishedWork {
  head: string;
  state: 'held' | 'publishing' | 'running' | 'failed' | 'unfinished';
  /** The same, as a sentence. */
  why: string;
}

export interface Change {
  baseBranch: string;
  /** The tip of the base that it is compared with. */
  base: string;
  /** The pull request, if there is one. */
  published: { pull: number; head: string; open: boolean } | null;
  unpublished: UnpublishedWork | null;
  /** Which of those two the rest is about, and its commit. */
  showing: 'published' | 'unpublished';
  head: string;
  /** Oldest first. */
  commits: ChangeCommit[];
  /** What of it is compared, and the two commits or trees. */
  scope: 'all' | 'since' | 'commit';
  from: string;
  to: string;
  files: (DiffFile & { generated: boolean })[];
  /** How many more files there are. */
  omitted: number;
  /** Sentences on what was left out, or could not be done as asked. */
  notes: string[];
}
