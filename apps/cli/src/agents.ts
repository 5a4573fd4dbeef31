import { type Agent, createAgents, type Sandbox } from '@nightcrew/agents';
import { type AgentStatus, UsageError, type WorkerConfig } from '@nightcrew/protocol';

/** Like `probeAgents`, on a machine that need have none. */
export function probeAnyAgents(config: WorkerConfig, env: NodeJS.ProcessEnv): Promise<AgentStatus[]> {
  return probeAgents(config, env).catch((error: unknown) => {
    if (error instanceof UsageError) return [];
    throw error;
  });
}

/** The state of each agent that is installed or configured, in `sandbox` if given. Fails when none is installed. */
export async function probeAgents(
  config: WorkerConfig,
  env: NodeJS.ProcessEnv,
  sandbox?: Sandbox,
): Promise<AgentStatus[]> {
  const installed = (await requireAgents(config, env)).map(({ name }) => name);
  const wanted = createAgents(config, env).filter(({ name }) => installed.includes(name) || name in config.agents);
  return Promise.all(wanted.map((agent) => agent.probe(sandbox)));
}

/** The agents that are installed, without running any. Fails when there is none. */
export async function requireAgents(config: WorkerConfig, env: NodeJS.ProcessEnv): Promise<Agent[]> {
  const agents = createAgents(config, env);
  const found = await Promise.all(agents.map((agent) => agent.installed()));
  if (found.includes(true)) return agents.filter((_, at) => found[at]);
  const statuses = await Promise.all(agents.filter(({ name }) => name in config.agents).map((agent) => agent.probe()));
  throw new UsageError(
    [
      'No coding agent is installed. Install one and log in, such as `npm install -g @anthropic-ai/claude-code` or `npm install -g @openai/codex`, or name your own command under worker.agents in config.yaml. `nightcrew start --no-worker` needs none.',
      ...statuses.map(({ name, problem }) => `${name}: ${problem}`),
    ].join('\n'),
  );
}
