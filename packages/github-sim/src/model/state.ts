export const ROLES = ['read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** Everything one simulator knows. Maps of names are keyed in lower case. */
export interface World {
  dir: string;
  lastId: number;
  users: Map<string, User>;
  repos: Repo[];
  projects: Project[];
  /** By id. */
  attachments: Map<string, Attachment>;
  revokedTokens: Set<string>;
  loginsWithoutWorkflowScope: Set<string>;
  loginsWithoutProjectScope: Set<string>;
  /** Their plan has no draft pull requests. */
  ownersWithoutDrafts: Set<string>;
  /** Merge queues stand still while this has a member. */
  mergeQueueHolds: Set<symbol>;
  /** The repository-wide events feed shows nothing with an id above any of these. */
  eventFeedHolds: Set<number>;
}

/** A file that somebody put in a text. Whoever may read its repository may have it. */
export interface Attachment {
  id: string;
  repo: Repo;
  name: string;
  type: string;
  bytes: Buffer;
  /** Stands in for the signature on its storage address. */
  signature: string;
}

export interface User {
  id: number;
  login: string;
  createdAt: string;
  /** The role of the token this login used last. */
  lastRole?: Role;
  deleted?: boolean;
  sshSigningKeys?: { id: number; title: string; key: string; created_at: string }[];
  gpgKeys?: GpgKey[];
}

export interface GpgKey {
  id: number;
  keyId: string;
  subkeyIds: string[];
  emails: string[];
  armoured: string;
}

export interface RepoSettings {
  description: string | null;
  private: boolean;
  archived: boolean;
  has_issues: boolean;
  allow_merge_commit: boolean;
  allow_squash_merge: boolean;
  allow_rebase_merge: boolean;
  delete_branch_on_merge: boolean;
}

export interface Repo {
  id: number;
  owner: User;
  name: string;
  formerNames: string[];
  dir: string;
  defaultBranch: string;
  settings: RepoSettings;
  parent?: Repo;
  createdAt: string;
  updatedAt: string;
  pushedAt: string;
  /** Branch tips, as of the last `noticePush`. */
  branches: Map<string, string>;
  /** The present name of each renamed branch, by its former names. */
  renamedBranches: Map<string, string>;
  labels: Label[];
  milestones: Milestone[];
  /** By number, with those that are gone. */
  issues: Issue[];
  events: IssueEvent[];
  comments: Comment[];
  reviewComments: ReviewComment[];
  statuses: CommitStatus[];
  checkRuns: CheckRun[];
  workflowRuns: WorkflowRun[];
  protections: Map<string, Protection>;
  rulesets: Ruleset[];
  /** The commits whose signatures are known to be good, among them those that GitHub made. */
  verified: Set<string>;
  mergeQueue: QueueEntry[];
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
  default: boolean;
}

export interface Authored {
  id: number;
  author: User;
  createdAt: string;
  updatedAt: string;
}

export interface Milestone extends Authored {
  number: number;
  title: string;
  description: string | null;
  state: 'open' | 'closed';
  dueOn: string | null;
}

export type StateReason = 'completed' | 'not_planned' | 'duplicate' | 'reopened';

export interface Issue extends Authored {
  repo: Repo;
  number: number;
  title: string;
  body: string | null;
  labels: Label[];
  assignees: User[];
  milestone?: Milestone;
  /** It was deleted, or transferred to become another. */
  gone?: { to?: Issue };
  state: 'open' | 'closed';
  stateReason: StateReason | null;
  closed?: Act;
  edited?: Act;
  parent?: Issue;
  subIssues: Issue[];
  blockedBy: Issue[];
  blocking: Issue[];
  pull?: PullDetails;
}

export interface Act {
  at: string;
  by: User;
}

/** To GitHub a pull request is an issue with more to it. */
export type Pull = Issue & { pull: PullDetails };

export interface BranchTip {
  repo: Repo;
  ref: string;
  sha: string;
}

export interface PullDetails {
  id: number;
  head: BranchTip;
  /** As on GitHub, `sha` is where the base stood when the head last moved, not where it stands now. */
  base: BranchTip;
  draft: boolean;
  maintainerCanModify: boolean;
  reviews: Review[];
  requestedReviewers?: User[];
  /** What the head adds to the base. */
  commits: Commit[];
  files: ChangedFile[];
  merged?: Act & { sha: string };
  /** The latest trial merge, and the pair of commits it was about. */
  trial?: { of: string; conflicts: boolean; behind: boolean; unsigned?: boolean };
}

export interface Signature {
  name: string;
  email: string;
  date: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Signature;
  committer: Signature;
  message: string;
}

export interface ChangedFile {
  sha: string;
  filename: string;
  previous_filename?: string;
  status: string;
  additions: number;
  deletions: number;
  patch?: string;
}

export interface IssueEvent {
  id: number;
  issue: Issue;
  event: string;
  actor: User;
  createdAt: string;
  details: {
    commit_id?: string;
    label?: { name: string; color: string };
    milestone?: { title: string };
    rename?: { from: string; to: string };
    state_reason?: StateReason | null;
  };
}

export interface Reaction extends Authored {
  content: string;
}

export interface Reactable {
  reactions?: Reaction[];
}

export interface Comment extends Authored, Reactable {
  issue: Issue;
  body: string;
}

export interface Review extends Reactable {
  id: number;
  author: User;
  body: string;
  state: 'PENDING' | 'COMMENTED' | 'APPROVED' | 'CHANGES_REQUESTED' | 'DISMISSED';
  commitId: string;
  submittedAt?: string;
}

/** Where in a diff an inline comment sits. A comment on a whole file has no line. */
export interface Anchor {
  path: string;
  hunk: string;
  position: number;
  side: 'LEFT' | 'RIGHT';
  line?: number;
  startLine?: number;
}

export interface ReviewComment extends Comment {
  review: Review;
  anchor: Anchor;
  commitId: string;
  inReplyTo?: number;
}

export interface CommitStatus extends Authored {
  sha: string;
  state: 'error' | 'failure' | 'pending' | 'success';
  context: string;
  description: string | null;
  targetUrl: string | null;
}

/** One run of an Actions workflow on a commit, which is also a check suite. */
export interface WorkflowRun extends Authored {
  number: number;
  suiteId: number;
  commit: Commit;
  branch: string | null;
  /** Each re-run is another attempt at the same run. */
  attempt: number;
  /** Its pull request has been edited since, which starts the workflow anew. */
  edited?: boolean;
}

/** Every check run is a job of a workflow run, with the same id. */
export interface CheckRun {
  id: number;
  workflowRun: WorkflowRun;
  attempt: number;
  head_sha: string;
  name: string;
  status: string;
  conclusion: string | null;
  started_at: string;
  completed_at: string | null;
  external_id: string;
  details_url: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

/** Classic branch protection. */
export interface Protection {
  checks?: { strict: boolean; contexts: string[] };
  reviews?: { required_approving_review_count: number; dismiss_stale_reviews: boolean };
  enforceAdmins: boolean;
  allowForcePushes: boolean;
  allowDeletions: boolean;
  signatures?: boolean;
  linear?: boolean;
}

export interface Pattern {
  operator: 'starts_with' | 'ends_with' | 'contains' | 'regex';
  pattern: string;
  negate?: boolean;
}

export interface Rule {
  type: string;
  parameters?: Partial<Pattern> & {
    allowed_merge_methods?: string[];
    required_approving_review_count?: number;
    dismiss_stale_reviews_on_push?: boolean;
    required_status_checks?: { context: string }[];
    strict_required_status_checks_policy?: boolean;
    merge_method?: 'MERGE' | 'SQUASH' | 'REBASE';
  };
}

export interface Ruleset {
  id: number;
  name: string;
  target: string;
  enforcement: string;
  bypass_actors: { actor_type: string; actor_id?: number | null }[];
  conditions: { ref_name: { include: string[]; exclude: string[] } };
  rules: Rule[];
}

export interface QueueEntry {
  id: number;
  issue: Pull;
  headSha: string;
  enqueued: Act;
}

export interface Project {
  id: number;
  owner: User;
  number: number;
  title: string;
  fields: Field[];
  items: ProjectItem[];
  views: SavedView[];
}

export interface Field {
  id: number;
  name: string;
  dataType: string;
  /** A single-select field's options, or an iteration field's iterations. */
  options: Option[];
}

export interface Option {
  id: string;
  name: string;
  startDate?: string;
  duration?: number;
}

export interface ProjectItem {
  id: number;
  issue: Issue;
  values: Map<Field, Option>;
}

export interface SavedView {
  name: string;
  layout: 'table' | 'board' | 'roadmap';
  filter: string | null;
  fields: Field[];
  groupBy: Field[];
  verticalGroupBy: Field[];
  sortBy: { field: Field; direction: 'asc' | 'desc' }[];
}
