export { checkDatabase } from './db/server.ts';
export type { ConfigEditor, SourceChange } from './features/board/deps.ts';
export { BACKUP_PATH, backUpStopped } from './features/operations/backup.ts';
export { restoreBackup } from './features/operations/restore.ts';
export { type RunningController, startController } from './main/controller.ts';
export { planStopped } from './main/dry-run.ts';
export { fetchBase } from './main/fetch-base.ts';
export type { ControllerOptions } from './main/parts.ts';
export { unsuited } from './workflow/placement.ts';
