import type { AgentResult, Brief, Heartbeat, Stage, Usage } from '@nightcrew/protocol';
import { type Generated, type Kysely, type RawBuilder, type Selectable, sql } from 'kysely';
import type { BacklogTables } from '../backlog/tables.ts';
import type { EditTables } from '../board/edits/tables.ts';
import type { SourceTables } from '../board/tables.ts';
import type { NotifyTables } from '../notify/tables.ts';
import type { SteeringTables } from '../steering/tables.ts';
import type { TakeoverTables } from '../takeover/tables.ts';
import type { GitHubWrite, Milestone } from '../workflow/effects.ts';
import type { CommitSettings } from '../workflow/events.ts';
import type { Item } from '../workflow/item.ts';
import type { AccessTables } from '../db/access-tables.ts';

export type Db = Kysely<Tables>;

export interface Tables
  extends BacklogTables,
    SourceTables,
    EditTables,
    NotifyTables,
    AccessTables,
    SteeringTables,
    TakeoverTables {
  settings: { key: string; value: unknown };
  repos: RepoTable;
  items: ItemTable;
  subjects: SubjectTable;
  history: HistoryTable;
  workers: WorkerTable;
  jobs: JobTable;
  leases: LeaseTable;
  log_chunks: { id: Generated<number>; item_id: number; lease_id: number; sequence: number; text: string };
  /** Which lease last stored an agent's conversation about an item. The bytes are in a file. */
  conversations: { item_id: number; agent: string; lease_id: number; handed_back_for_lease: Generated<number> };
  account_pauses: { account: string; until: Date };
  outbox: OutboxTable;
  label_intents: LabelIntentTable;
}

interface RepoTable {
  /** GitHub's id, which survives a rename. */
  id: number;
  name: string;
  /** The name in the configuration. */
  configured_as: string;
  default_branch: string;
  clone_url: string;
  web_url: string;
  /** The newest event that has been taken in. */
  event_cursor: number | null;
}

interface ItemTable {
  id: Generated<number>;
  repo_id: number;
  number: number;
  state: Item;
  /** Unfinished work, as a commit in the mirror. */
  checkpoint: string | null;
  /** Worktrees last used by an earlier lease than this are out of date. */
  current_from_lease: Generated<number>;
  updated_at: Generated<Date>;
}

/** An item's issue or pull request, and how far its changes on GitHub have been taken in. */
interface SubjectTable {
  repo_id: number;
  number: number;
  item_id: number;
  open: boolean;
  labels: string[];
  last_event_id: number;
}

interface HistoryTable {
  id: Generated<number>;
  item_id: number;
  at: Generated<Date>;
  actor: string | null;
  /** For people. Queries go by `kind`. */
  text: string;
  kind: Milestone['kind'] | null;
  /** The pull request that was merged. */
  pull: number | null;
}

interface WorkerTable {
  id: Generated<number>;
  name: string;
  token_hash: string;
  /** As of the last heartbeat that changed it. */
  profile: WorkerProfile | null;
  /** The tailnet node that it was paired from. Its token works from nowhere else. */
  node_id: string | null;
  revoked: Generated<boolean>;
  /** It finishes its jobs and gets no new ones. */
  draining: Generated<boolean>;
  /** Set by an administrator, in place of the worker's own setting. */
  slots: number | null;
  /** Its silence has been told of, and it has not been heard from since. */
  lost: Generated<boolean>;
  last_seen_at: Date | null;
  created_at: Generated<Date>;
}

export type WorkerProfile = Omit<Heartbeat, 'leases' | 'worktrees'>;

interface JobTable {
  id: Generated<number>;
  item_id: number;
  repo_id: number;
  stage: Stage;
  /** An item runs one job a lane. */
  lane: string;
  /** Set when only this agent will do. */
  agent: string | null;
  /** No agent of these vendors will do. */
  avoid_vendors: Generated<string[]>;
  /** What its role needs of a worker, beyond what the repository does. */
  tags: Generated<string[]>;
  /** Why the job exists, for its prompt, when that is not simply a person's request. Cleared when the job ends. */
  note: string | null;
  state: Generated<'queued' | 'running' | 'done' | 'failed' | 'cancelled'>;
  priority: number;
  stage_rank: number;
  /** The fence. A queued job still has one when its lease has lapsed: the holder may return until another claims it. */
  lease_id: number | null;
  worker_id: number | null;
  lease_until: Date | null;
  attempts: Generated<number>;
  hand_overs: Generated<number>;
  not_before: Date | null;
  waiting_for: string | null;
  queued_at: Generated<Date>;
}

interface LeaseTable {
  id: Generated<number>;
  job_id: number;
  item_id: number;
  worker_id: number;
  agent: string;
  vendor: string;
  account: string;
  started_at: Generated<Date>;
  ended_at: Date | null;
  ending: string | null;
  prompt: string | null;
  commits: Brief['commits'] | null;
  settings: CommitSettings | null;
  result: AgentResult | null;
  problem: string | null;
  usage: Usage | null;
  /** How often taking its report has thrown. */
  failed_reports: Generated<number>;
}

interface OutboxTable {
  id: Generated<number>;
  item_id: number;
  nonce: string;
  write: GitHubWrite;
  /** Raised before each try, so that after a crash we know that one may have landed. */
  tries: Generated<number>;
  /** The tries that failed for another reason than an outage. */
  failures: Generated<number>;
  /** A person's newer label has made this label write obsolete. */
  superseded: Generated<boolean>;
  not_before: Date | null;
  waiting_for: string | null;
}

/** A label change that we are about to make, so that its event is not taken for a person's. */
interface LabelIntentTable {
  id: Generated<number>;
  outbox_id: number;
  repo_id: number;
  number: number;
  kind: 'labeled' | 'unlabeled';
  label: string;
  created_at: Generated<Date>;
}

export type Row<Table extends keyof Tables> = Selectable<Tables[Table]>;

/** The one way to bind JSON that both engines store as JSON, not as a string. */
export function json<T>(value: T): RawBuilder<T> {
  return sql<T>`${JSON.stringify(value)}::text::jsonb`;
}

export const NOW: RawBuilder<Date> = sql<Date>`now()`;

/** By the database's clock, which alone judges leases and delays. */
export function fromNow(ms: number): RawBuilder<Date> {
  return sql<Date>`now() + ${`${Math.round(ms)} milliseconds`}::text::interval`;
}

/** Like `in`, but one statement serves any list, the empty one too. */
export function anyOf<T extends string | number>(values: readonly T[]): RawBuilder<T> {
  // Sent as an array's text, since the server's driver is set up without array types.
  const elements = values.map((value) => `"${String(value).replace(/["\\]/g, '\\$&')}"`);
  return sql<T>`any(${`{${elements.join()}}`})`;
}
