import type { CommentRef, LineComment, Reaction } from '@nightcrew/forge';
import type { Stage } from '@nightcrew/protocol';
import type { EventOf, Finished, Offer } from './events.ts';
import type { Hazard, Part, PullText } from './item.ts';

/** Something to do on GitHub. These wait in the outbox, so a change to a stored shape needs a migration. */
export type GitHubWrite =
  | { kind: 'label'; number: number; label: string | null }
  | { kind: 'comment'; number: number; body: string; offer?: Offer }
  | { kind: 'push'; head: string; allowed: Hazard[]; unlessCommentedSince: string | null; signed?: true }
  | { kind: 'react'; to: CommentRef; reaction: Reaction }
  | { kind: 'pull-edit'; number: number; text: Partial<PullText>; replaces: Partial<PullText>; after: Finished }
  /** Brings a pull request to the notice of the person who asked for it. */
  | { kind: 'review-request'; number: number; login: string }
  | { kind: 'open-pull'; head: string; title: string; body: string; draft?: boolean }
  /** Shows the pictures among a commit's evidence, if it has any. */
  | { kind: 'evidence'; number: number; head: string }
  | { kind: 'draft'; number: number; draft: boolean }
  | { kind: 'close-issue'; number: number }
  | { kind: 'review'; number: number; head: string; body: string; lines: LineComment[] }
  | { kind: 'reply'; number: number; thread: number; body: string }
  /** Only reads, but after the writes that come before it. */
  | { kind: 'inspect' }
  | { kind: 'merge'; head: string }
  | { kind: 'dequeue' }
  | { kind: 'rerun'; head: string; jobIds: number[] }
  | { kind: 'split'; number: number; labels: string[]; parts: Part[] }
  | { kind: 'retarget'; number: number; baseBranch: string }
  | { kind: 'receipt'; number: number; body: string }
  | { kind: 'retire-branch'; branch: string; head: string; baseBranch: string };

export type WriteOf<Kind extends GitHubWrite['kind']> = Extract<GitHubWrite, { kind: Kind }>;

/** A line of history that is looked up later, whatever its wording. These are stored. */
export type Milestone = { kind: 'asked-for-work' | 'asked-for-review' } | { kind: 'merged'; pull: number };

/** Whose job it is. An item's reviewers run side by side; any other job runs alone. These are stored. */
export type JobKind =
  /** Designs or changes the code. */
  | 'author'
  /** A role with `onFail`, which checks the work of the roles before it in the item's own worktree. */
  | 'judge'
  /** One agent of a review round. */
  | 'reviewer'
  /** Reviews files that a person sent from their own checkout. */
  | 'checkout-review';

/** What a decision asks for. Effects are stored in the transaction that records their cause. */
export type Effect =
  /** `agent` is set when only that one will do. */
  | {
      type: 'enqueue';
      kind: JobKind;
      stage: Stage;
      note: string | null;
      agent: string | null;
      avoidVendors: string[];
      tags: string[];
    }
  /** Starts a part of a split, or hands autopilot down to one. */
  | { type: 'delegate'; number: number; event: EventOf<'delegated' | 'granted'> }
  /** Replaces the vendors that may not continue the author's job. */
  | { type: 'avoid-vendors'; vendors: string[] }
  | { type: 'cancel-jobs' }
  | { type: 'write'; write: GitHubWrite }
  | { type: 'supersede-labels'; number: number }
  /** Unfinished work in worktrees and checkpoints no longer applies. */
  | { type: 'start-afresh' }
  | { type: 'note'; text: string; actor: string | null; milestone?: Milestone };
