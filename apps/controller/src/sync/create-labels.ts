import { type Labels, type RepoConfig, sameName } from '@nightcrew/protocol';
import type { Repo } from '../store/repos.ts';

type Look = [color: string, description: string];
type Label = { name: string; look: Look };

const LOOKS: Record<Exclude<keyof Labels, 'priorities' | 'requester'>, Look> = {
  agent: ['5319e7', 'Nightcrew: ask an agent to work on this'],
  doing: ['1d76db', 'Nightcrew: an agent is working on this'],
  human: ['fbca04', "Nightcrew: a person's turn. Adding it stops a job"],
  pr: ['bfd4f2', 'Nightcrew: see the pull request'],
  review: ['d4c5f9', 'Nightcrew: waiting for review'],
  blocked: ['e99695', 'Nightcrew: waiting for another issue'],
  done: ['0e8a16', 'Nightcrew: merged'],
  autopilot: ['006b75', 'Nightcrew: merge when every gate passes'],
};

const REQUESTER_LOOK: Look = ['f9d0c4', 'Nightcrew: waiting for the bot that filed this'];

const PRIORITY_LOOKS: Look[] = [
  ['b60205', 'Nightcrew: before everything else'],
  ['d93f0b', 'Nightcrew: soon'],
  ['fef2c0', 'Nightcrew: the usual priority'],
  ['ededed', 'Nightcrew: when nothing else waits'],
];

/** The labels that Nightcrew uses in a repository. */
export function wantedLabels({ roles, requesters }: RepoConfig, labels: Labels): Label[] {
  return [
    ...Object.entries(LOOKS).map(([key, look]) => ({ name: labels[key as keyof typeof LOOKS], look })),
    ...Object.keys(roles).map((role) => ({ name: `${labels.agent}/${role}`, look: LOOKS.agent })),
    ...(requesters.length > 0 ? [{ name: labels.requester, look: REQUESTER_LOOK }] : []),
    ...PRIORITY_LOOKS.map((look, rank) => ({ name: labels.priorities[rank] ?? '', look })),
  ];
}

/** Creates those that the repository lacks, and leaves the others as they are. */
export async function createLabels({ forge }: Repo, wanted: Label[]): Promise<void> {
  const existing = await forge.labels();
  for (const { name, look } of wanted) {
    if (existing.some((label) => sameName(label, name))) continue;
    await forge.ensureLabel({ name, color: look[0], description: look[1] });
  }
}
