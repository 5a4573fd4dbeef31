import { type AgentStatus, defaultRepoConfig, type RepoConfig } from '@nightcrew/protocol';
import type { Candidate, Fleet, Need, WorkerProfile } from '../workflow/placement.ts';

export const CLAUDE: AgentStatus = { name: 'claude', vendor: 'anthropic', account: 'claude', problem: null };
export const CODEX: AgentStatus = { name: 'codex', vendor: 'openai', account: 'codex', problem: null };

let lastId = 0;

export function aWorker(name: string, profile: Partial<WorkerProfile> = {}, state: Partial<Candidate> = {}): Candidate {
  const usual = { version: '1', platform: 'linux', slots: 1, weight: 1, tags: [], repos: null, declining: null };
  return {
    id: ++lastId,
    name,
    profile: { ...usual, agents: [CLAUDE, CODEX], ...profile },
    worktrees: new Set(),
    draining: false,
    freeSlots: 1,
    ...state,
  };
}

export function aFleet(workers: Candidate[], state: Partial<Fleet> = {}): Fleet {
  return { paused: false, capped: null, workers, offline: [], limits: new Map(), running: new Map(), ...state };
}

export function aNeed(repo: Partial<RepoConfig> = {}, job: Partial<Need> = {}): Need {
  return { repo: { ...defaultRepoConfig('acme/shop'), ...repo }, agent: null, avoidVendors: [], ...job };
}
