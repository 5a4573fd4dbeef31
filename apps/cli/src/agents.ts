import { type Agent, createAgents } from '@nightcrew/agents';
import { type AgentStatus, UsageError, type WorkerConfig } from '@nightcrew/protocol';

async function installedAgents(config: WorkerConfig, env: NodeJS.ProcessEnv): Promise<Agent[]> {
  const agents = createAgents(config, env);
  const installed = await Promise.all(agents.map((agent) => agent.installed()));
  return agents.filter((_, at) => installed[at]);
}

/** Like `probeAgents`, on a machine that need have none. */
export function probeAnyAgents(config: WorkerConfig, env: NodeJS.ProcessEnv): Promise<AgentStatus[]> {
  return probeAgents(config, env).catch((error: unknown) => {
    if (error instanceof UsageError) return [];
    throw error;
  });
}

/** The state of each agent that is installed or configured. Fails when none is installed. */
export async function probeAgents(config: WorkerConfig, env: NodeJS.ProcessEnv): Promise<AgentStatus[]> {
  const installed = (await installedAgents(config, env)).map(({ name }) => name);
  const wanted = createAgents(config, env).filter(({ name }) => installed.includes(name) || name in config.agents);
  const statuses = await Promise.all(wanted.map((agent) => agent.probe()));
  if (installed.length) return statuses;
  throw new UsageError(
    [
      'No coding agent is installed. Install one and log in, such as `npm install -g @anthropic-ai/claude-code` or `npm install -g @openai/codex`, or name your own command under worker.agents in config.yaml. `nightcrew start --no-worker` needs none.',
      ...statuses.map(({ name, problem }) => `${name}: ${problem}`),
    ].join('\n'),
  );
}
