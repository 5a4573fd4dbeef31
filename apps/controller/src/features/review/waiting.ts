import { readStatus, type StatusDeps } from '../../runs/queue/status.ts';

/** What an unfinished review waits for, in the words of `status`. */
export async function waitingFor(ctx: StatusDeps, item: string): Promise<string> {
  const { jobs, gates } = await readStatus(ctx);
  const waits = jobs
    .filter((job) => job.item === item)
    .map((job) => (job.state === 'running' ? `${job.agent} on ${job.worker}` : job.waitingFor));
  return [...new Set(waits)].join('; ') || (gates.find((gate) => gate.item === item)?.waitingFor ?? 'its verdict');
}
