import type { Check, Command, CommentRef, LocatedComment, Pull, RerunState } from '@nightcrew/forge';
import type { AgentResult, CheckoutReview, Failure, Stage } from '@nightcrew/protocol';
import type { AddedSecret, OversizedFile } from '../git/findings.ts';
import type { Blocker, Grant, Hazard, PullText, Wording } from './item.ts';

export interface Actor {
  /** A GitHub login, or `cli`. */
  name: string;
  /** The account that acted on GitHub, if one did. */
  login?: string;
  /** A maintainer has write access; `trusted` is anyone else in `trustedUsers`. */
  standing: 'maintainer' | 'trusted' | 'stranger';
}

/** Whoever acts from the command line or the page has the controller's own token. */
export const maintainer = (name: string): Actor => ({ name, standing: 'maintainer' });

export type PullFacts = Pick<Pull, 'state' | 'head' | 'branch' | 'baseBranch' | 'fork' | 'updatedAt'>;

/** An issue or a pull request as GitHub has it now. */
export interface Observation extends Wording {
  number: number;
  isPull: boolean;
  open: boolean;
  labels: string[];
  /** Read only when it may matter. */
  pull: PullFacts | null;
}

/** The label that made a request, or the command that stands in for one. */
export interface RequestLabel {
  /** The label as GitHub spells it, and the role that it names. A command has neither. */
  name: string | null;
  role: string | null;
  on: Observation;
  at: string;
  /** An untrusted author changed the title or the text after the label was added. */
  editedSince: boolean;
  /** The commit that its author was looking at, if GitHub tells. */
  commit?: string | null;
  /** The design that the page showed to whoever asked. */
  design?: string;
}

/** A comment or review that opens with `/nightcrew`. */
export interface CommandComment extends Command, CommentRef, Pick<RequestLabel, 'at' | 'commit'> {
  author: string | null;
  /** The edit that posted it, if it was written on the page, and who made that. */
  page?: { nonce: string; by?: string };
  /** Its author is a stranger now, but a request of theirs once counted. */
  wasTrusted?: boolean;
}

export interface Posted {
  id: number;
  at: string;
}

/** The settings that a job ran under. */
export interface CommitSettings {
  /** A hash of the settings that shape its commit. */
  digest: string;
  check: string | null;
}

/** A job whose result is being acted on. `head` is the commit that was pushed for it. */
export interface Finished {
  stage: Stage;
  result: AgentResult;
  head: string | null;
  failedCheck?: Failure;
}

export type PushRejection =
  /** Someone else pushed to the branch. */
  | { why: 'moved' }
  /** A person commented after the commit was parked, so they want more than to publish it. */
  | { why: 'commented' }
  /** The commit was parked, and made under other settings than today's. */
  | { why: 'outdated' }
  | { why: 'too-large'; files: OversizedFile[] }
  | { why: 'secrets'; found: AddedSecret[] }
  | { why: 'workflows'; diff: string }
  | { why: 'refused'; detail: string }
  /** The write was given up, perhaps before GitHub was asked, as when the commits cannot be signed. */
  | { why: 'failed'; detail: string };

export interface Remark extends LocatedComment {
  /** Written by Nightcrew, not by the person whose account it may share. */
  ours: boolean;
}

/** What a comment asks a person or a bot to rule on. An answer counts only once the comment was there to be read. */
export type Offer = 'proposal' | Hazard | { round: number };

/** The rest is read only when one of a commit's checks is red. */
export interface InspectedCheck extends Check {
  rerun?: RerunState;
  /** The check of that name on the base branch's tip. */
  onBase?: Check['state'] | 'none';
}

/** What GitHub says about a pull request that autopilot wants to merge. */
export interface MergeFacts {
  head: string;
  baseBranch: string;
  /** The pull request, and its issue if it has one. */
  open: boolean;
  /** Those of the pull request, of its issue, and of the issues that its authority comes through. */
  labels: string[];
  /** Whoever last added an `autopilot` label that is still there, if they have write access. */
  authorisedBy: string | null;
  draft: boolean;
  /** Null while GitHub works it out. */
  conflicts: boolean | null;
  /** GitHub's own verdict, such as `clean`, `behind`, `unstable` or `blocked`. */
  mergeState: string;
  /** The head contains the base branch's tip. */
  upToDate: boolean;
  checks: InspectedCheck[];
  requiredChecks: string[];
  /** The names of the checks on the base branch's tip. Not read while one of the head's own is red or pending. */
  baseChecks: string[];
  /** Trusted people and review bots whose latest verdict is to request changes. */
  changesRequestedBy: string[];
  paths: string[];
  /** The pull request whose branch this one targets. */
  parent: Pick<Pull, 'number' | 'state' | 'baseBranch'> | null;
  queue: { enabled: boolean; queued: boolean };
}

/** A close look at an item on GitHub. What its phase has no use for is left out. */
export interface Inspection {
  stamp: string;
  /** The pull request. */
  subject?: Observation;
  /** Set when its base branch was renamed since the last round, to the name that it had. */
  formerBase?: string;
  base?: string | null;
  /** The head is new, but only merges the base branch into the previous head and changes nothing else. */
  isCleanMerge?: boolean;
  paths?: string[];
  conflicts?: boolean | null;
  checks?: InspectedCheck[];
  remarks?: Remark[] | null;
  merge?: MergeFacts;
}

export type MergeOutcome =
  | { did: 'enqueue' | 'update' | 'find-conflict' }
  | { did: 'fail'; detail: string }
  /** The last look found an obstacle. `because` is set when only a person can remove it. */
  | { did: 'nothing'; because: string | null };

/** What a request asks for. Each is the key of its label in the configuration. */
export type RequestKind = 'agent' | 'review' | 'autopilot';

/** Everything that can happen to an item. */
export type ItemEvent =
  | { type: 'observed'; subject: Observation; trusted?: boolean }
  /** `label` is null for a retry. `adviceOnly` asks for a review that nothing follows from. */
  | {
      type: 'requested';
      asksFor: RequestKind;
      actor: Actor;
      label: RequestLabel | null;
      adviceOnly?: true;
      /** The stage that a command chose. */
      stage?: 'design' | 'build';
      /** If the job under way is of the right stage, it needs no other after it. */
      isServed?: boolean;
    }
  | { type: 'commanded'; command: CommandComment; actor: Actor; label: RequestLabel }
  | { type: 'checkout-sent'; actor: string; digest: string; request: CheckoutReview }
  | { type: 'withdrawn'; actor: string; on: number }
  /** `at` is when a label was added, which may be long before it is seen. */
  | { type: 'stopped'; actor: string; with: { number: number; label: string | null } | null; at?: string }
  | { type: 'job-started'; stage: Stage; worker: string; agent: string; vendor: string }
  /** `head` is the commit to publish, or null when git shows no change. */
  | {
      type: 'job-finished';
      stage: Stage;
      agent: string;
      result: AgentResult;
      head: string | null;
      /** What `head` was made and checked under. Null when this job did not make it. */
      settings: CommitSettings | null;
      failedCheck?: Failure;
      base: string | null;
      costUsd: number | null;
    }
  | { type: 'job-failed'; stage: Stage; failure: Failure; attempts: number; atCostCap?: true }
  /** A message was meant for a job that has ended without it. */
  | { type: 'message-missed' }
  | { type: 'taken-over' }
  | { type: 'handed-back'; actor: string; edited: boolean }
  | { type: 'posted'; offer: Offer; comment: Posted }
  | { type: 'heard'; remarks: Remark[] }
  | { type: 'inspected'; inspection: Inspection }
  | { type: 'turn' }
  | { type: 'dequeued' }
  | { type: 'rerun-refused'; head: string }
  | { type: 'merge-tried'; outcome: MergeOutcome }
  | { type: 'ranked'; rank: number | null }
  /** `cycle` is left out when none was searched for. */
  | { type: 'blockers'; blockers: Blocker[]; cycle?: string[] | null; jobIsBeginning?: boolean }
  | { type: 'parts-created'; parts: { subject: Observation; after: number[] }[] }
  | { type: 'split-refused'; detail: string }
  | {
      type: 'delegated';
      subject: Observation;
      parent: number;
      depth: number;
      rank: number | null;
      role: string | null;
      grant: Grant | null;
      askedBy?: string;
      blockers: Blocker[];
    }
  /** Something that a person should put right, though the work goes on. */
  | { type: 'warned'; text: string }
  | {
      type: 'pull-edited';
      number: number;
      after: Finished;
      edited: Partial<PullText>;
      /** What was not written: because of `refusal`, or else of a person's edit. */
      left: Partial<PullText>;
      refusal?: string;
      redChecks: string[];
    }
  /** `head` may be published, but as `signed`: the same files, in commits with a sign-off or a signature. */
  | { type: 'signed'; head: string; signed: string; allowed: Hazard[] }
  | { type: 'made-draft' }
  | { type: 'granted'; grant: Grant; isStopped: boolean }
  | { type: 'pushed'; head: string; paths: string[] }
  | { type: 'push-rejected'; head: string; rejection: PushRejection }
  /** `adopted` when somebody else had opened one from the branch. */
  | { type: 'pull-opened'; head: string; subject: Observation; adopted: boolean };

export type EventOf<Type extends ItemEvent['type']> = Extract<ItemEvent, { type: Type }>;
