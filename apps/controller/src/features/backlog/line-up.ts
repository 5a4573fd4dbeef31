import type { PassedOver, PlannedJob, Stage } from '@nightcrew/protocol';
import { STAGE_ORDER } from '../../store/jobs.ts';
import { type Entrant, type Limits, limitWaitOf } from '../../workflow/backlog/rules.ts';
import { type Fleet, type Need, offer, place, whyWaiting } from '../../workflow/placement.ts';

/** A job that is in the queue, or would be. */
export interface PlanEntry extends Entrant {
  item: string;
  title: string;
  stage: Stage;
  priority: number;
  because: string;
  need: Need;
  /** What it waits for before it is tried again. */
  delay: string | null;
}

/** What the dispatcher would do with jobs, given oldest first. Does no I/O, and uses up the slots of `fleet`. */
export function lineUp(
  entries: PlanEntry[],
  fleet: Fleet,
  limits: Limits,
): { jobs: PlannedJob[]; passedOver: PassedOver[] } {
  const stageRank = ({ stage }: PlanEntry): number => STAGE_ORDER.indexOf(stage);
  const ordered = entries.toSorted((a, b) => a.priority - b.priority || stageRank(a) - stageRank(b));
  const started = new Set(limits.started);
  const jobs: PlannedJob[] = [];
  const passedOver: PassedOver[] = [];
  for (const entry of ordered) {
    const { item, title, stage, priority, because } = entry;
    const wait = limitWaitOf(entry, { ...limits, started });
    if (wait) passedOver.push({ item, title, reason: `it waits for ${wait}` });
    else {
      started.add(entry.itemId);
      jobs.push({ item, title, stage, priority, because, ...placementOf(entry, fleet) });
    }
  }
  return { jobs, passedOver };
}

function placementOf({ need, itemId, delay }: PlanEntry, fleet: Fleet): Pick<PlannedJob, 'places' | 'waitingFor'> {
  const placed = delay ? null : place(need, itemId, fleet);
  if (placed) {
    placed.worker.freeSlots--;
    fleet.running.set(need.repo.name, (fleet.running.get(need.repo.name) ?? 0) + 1);
    return { places: [{ worker: placed.worker.name, agent: placed.agent.name }], waitingFor: null };
  }
  const places = fleet.workers.flatMap((worker) => {
    const answer = offer(worker, need, fleet);
    return 'agent' in answer ? [{ worker: worker.name, agent: answer.agent.name }] : [];
  });
  return { places, waitingFor: delay ?? whyWaiting(need, fleet) };
}
