import { z } from 'zod';
import type { Base } from './rehearsal.ts';

export const previewIdSchema = z.uuid();

/** Both take the token of the worker that the preview was given to. */
export const previewRoutes = {
  /** Branches, tags and the preview's commit, to fetch only. */
  git: (id: string): string => `/previews/${id}/git`,
  /** A WebSocket that carries one TCP connection to the app. The worker opens it, so it needs no port of its own. */
  tunnel: (id: string): string => `/previews/${id}/tunnel`,
};

export const PREVIEW_REFS = 'refs/previews/';

export function previewRefPrefix(id: string): string {
  return `${PREVIEW_REFS}${id}/`;
}

/** The end of a preview's output is kept, up to this length. */
export const PREVIEW_LOG_CHARACTERS = 32_000;

/** All that a worker needs to run a preview. */
export interface PreviewBrief {
  base: Base;
  commit: string;
  command: string;
}

/** What a preview's worker is told: first the brief, and then each number of tunnels more that it is to open. */
export type PreviewOrder = { brief: PreviewBrief } | { tunnels: number };

export const previewReportSchema = z.object({
  id: previewIdSchema,
  /** The output since the last report. */
  log: z.string().max(PREVIEW_LOG_CHARACTERS),
  /** Set once the app answers. It is `exposed` if it listens beyond loopback. */
  listening: z.object({ port: z.int().min(1).max(65_535), exposed: z.boolean() }).optional(),
  /** Set when it has ended by itself. */
  failure: z.string().max(PREVIEW_LOG_CHARACTERS).optional(),
});
export type PreviewReport = z.infer<typeof previewReportSchema>;
