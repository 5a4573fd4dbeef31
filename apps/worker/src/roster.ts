import { isDeepStrictEqual } from 'node:util';
import type { Agent, Sandbox } from '@nightcrew/agents';
import { Bell, type Logger, type Loop, startLoop } from '@nightcrew/host';
import type { AgentStatus } from '@nightcrew/protocol';

const LOOK_MS = 3000;
const PROBE_READY_MS = 10 * 60_000;
const PROBE_UNREADY_MS = 30_000;
/** How long a preferred agent's first probe may keep the ones after it from being offered. */
const PREFERENCE_MS = 2000;

interface Entry {
  agent: Agent;
  status: AgentStatus | null;
  installed: boolean | null;
  probeAt: number;
}

/** Keeps track of which agents this machine can run just now. */
export class Roster {
  readonly #entries: Entry[];
  readonly #loops: Map<string, Loop>;
  readonly #sandbox: () => Sandbox | undefined;
  readonly #logger: Logger;
  readonly #onChange: () => void;
  readonly #impatience: NodeJS.Timeout;
  readonly #probed = new Bell();
  #patient = true;
  #stopped = false;

  constructor(agents: Agent[], sandbox: () => Sandbox | undefined, logger: Logger, onChange: () => void) {
    this.#sandbox = sandbox;
    this.#logger = logger;
    this.#onChange = onChange;
    this.#entries = agents.map((agent) => ({ agent, status: null, installed: null, probeAt: 0 }));
    const onError = (error: unknown): void => logger.error({ err: error }, 'Checking an agent failed');
    this.#loops = new Map(
      this.#entries.map((entry) => [entry.agent.name, startLoop(() => this.#look(entry), onError)]),
    );
    this.#impatience = setTimeout(() => {
      this.#patient = false;
      onChange();
    }, PREFERENCE_MS);
  }

  /** In order of preference. The first job goes to the first ready agent, so none overtakes one still being probed. */
  statuses(): AgentStatus[] {
    const pending = this.#patient ? this.#entries.findIndex(({ status }) => !status) : -1;
    return this.#entries.map(({ agent: { name, vendor }, status }, index) =>
      status && (pending < 0 || index < pending)
        ? status
        : { name, vendor, account: name, problem: `The worker is still checking ${name}.` },
    );
  }

  /** Waits for each agent's first probe. Leaves out those that are neither installed nor among `named`. */
  async firstStatuses(named: string[]): Promise<AgentStatus[]> {
    while (this.#entries.some(({ status }) => !status) && !this.#stopped) await this.#probed.wait(LOOK_MS);
    return this.#entries.flatMap(({ agent, status, installed }) =>
      status && (installed || named.includes(agent.name)) ? [status] : [],
    );
  }

  find(name: string): Agent | undefined {
    return this.#entries.find(({ agent }) => agent.name === name)?.agent;
  }

  probeNow(name: string): void {
    for (const entry of this.#entries) if (entry.agent.name === name) entry.probeAt = 0;
    this.#loops.get(name)?.wake();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#impatience);
    await Promise.all([...this.#loops.values()].map((loop) => loop.stop()));
  }

  async #look(entry: Entry): Promise<number> {
    const installed = await entry.agent.installed();
    if (installed === entry.installed && Date.now() < entry.probeAt) return LOOK_MS;
    const before = entry.status;
    const status = await entry.agent.probe(this.#sandbox());
    Object.assign(entry, { installed, status });
    this.#probed.ring();
    entry.probeAt = Date.now() + (status.problem ? PROBE_UNREADY_MS : PROBE_READY_MS);
    if (isDeepStrictEqual(before, status)) return LOOK_MS;
    const fields = { agent: status.name, problem: status.problem ?? undefined };
    if (!status.problem) this.#logger.info(fields, 'Agent ready');
    else if (before || installed) this.#logger.warn(fields, 'Agent cannot be used');
    this.#onChange();
    return LOOK_MS;
  }
}
