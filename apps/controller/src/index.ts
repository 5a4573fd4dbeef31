export { planStopped } from './backlog/dry-run.ts';
export type { ConfigEditor, SourceChange } from './board/settings.ts';
export { type ControllerOptions, type RunningController, startController } from './controller.ts';
export { checkDatabase } from './db/server.ts';
export { fetchBase } from './fleet/bases.ts';
export { BACKUP_PATH, backUpStopped } from './operations/backup.ts';
export { restoreBackup } from './operations/restore.ts';
export { unsuited } from './queue/placement.ts';
