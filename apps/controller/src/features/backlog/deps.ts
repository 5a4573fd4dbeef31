import type { QueueDeps } from '../../runs/queue/backlog-limits.ts';
import type { SyncDeps } from '../../sync/deps.ts';

export type BacklogDeps = SyncDeps & QueueDeps;
