export { planStopped } from './main/dry-run.ts';
export type { ConfigEditor, SourceChange } from './features/board/settings.ts';
export { type ControllerOptions, type RunningController, startController } from './main/controller.ts';
export { checkDatabase } from './db/server.ts';
export { fetchBase } from './features/fleet/bases.ts';
export { BACKUP_PATH, backUpStopped } from './features/operations/backup.ts';
export { restoreBackup } from './features/operations/restore.ts';
export { unsuited } from './workflow/placement.ts';
