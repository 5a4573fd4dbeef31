import { z } from 'zod';

const days = z.union([z.int().min(1).max(36_500), z.literal('forever')], {
  error: 'must be a whole number of days, or "forever"',
});

export const retentionSchema = z.strictObject({
  logDays: days.default(90).describe("How long a run's log and prompt are kept after it ends, or `forever`."),
  fileDays: days
    .default(90)
    .describe("How long an item's attachments and evidence are kept once it is finished, or `forever`."),
  checkpointDays: days
    .default(30)
    .describe('How long a checkpoint is kept once later work has replaced it, or `forever`.'),
});
